"""The rule to offer for a command: wide enough to be useful, never so wide that it allows any code."""

import re
from collections.abc import Sequence
from itertools import dropwhile

# Whatever their arguments, these check, list or print.
ANY_ARGUMENTS = frozenset(
    {"basename", "black", "cat", "cmp", "cut", "date", "df", "diff", "dirname", "du", "echo", "eslint", "false", "file"}
    | {"flake8", "grep", "head", "jest", "jq", "ls", "mkdir", "mypy", "nl", "prettier", "printf", "ps", "pwd", "pylint"}
    | {"pyright", "pytest", "rg", "rspec", "ruff", "seq", "sleep", "sort", "stat", "tail", "touch", "tr", "tree"}
    | {"true", "tsc", "vitest", "wc", "which"}
)
# These are as narrow as the subcommand that follows.
SUBCOMMANDS = {
    "cargo": "bench build check clippy doc fmt test tree",
    "docker": "images inspect logs ps",
    "dotnet": "build test",
    "git": "add blame commit diff grep log ls-files rev-parse show status",
    "go": "build fmt list test vet",
    "npm": "ls outdated test",
    "pip": "freeze list show",
    "pnpm": "build lint test",
    "yarn": "build lint test",
}
NAMED_TASKS = ("make", "just", "npm run", "pnpm run", "yarn run", "bun run", "./gradlew", "mvn")
LAUNCHERS = ("python -m", "python3 -m", "uv run", "poetry run", "npx", "pnpm exec", "bundle exec")
INTERPRETERS = r"(i?python|node|deno|bun|ruby|irb|perl|php|lua|R|psql|mysql|sqlite|patch|[a-z]{0,2}sh)[\d.]*"


def pattern_for(words: Sequence[str], literal: bool) -> str | None:
    """A prefix where one is known to be narrow, else the very command. None if no pattern can stand for it."""
    line = " ".join(words)
    if length := _prefix_length(words):
        line = " ".join(words[:length])
    elif not literal or _runs_its_input(words):  # `rm $f` could be any rm.
        return None
    return None if "*" in line or "?" in line else line + " *" * bool(length)


def launched(words: Sequence[str]) -> str:
    """The command that a launcher such as `uv run` or `python -m` runs, if this is one."""
    count = next((it for it in (1, 2) if " ".join(words[:it]) in LAUNCHERS), len(words))
    return " ".join(dropwhile(lambda word: word.startswith("-"), words[count:]))


def _runs_its_input(words: Sequence[str]) -> bool:
    """As `python` and `uv run python -` do."""
    operands = [word for word in words if not word.startswith("-")]
    bare = bool(operands) and re.fullmatch(INTERPRETERS, operands[-1].rpartition("/")[2])
    return "-" in words or (bool(bare) and "--version" not in words)


def _prefix_length(words: Sequence[str]) -> int:
    for count in (1, 2):
        start, rest = " ".join(words[:count]), words[count:]
        if rest and start in LAUNCHERS and (inner := _prefix_length(rest[:4])):
            return count + inner
        if rest and start in NAMED_TASKS and re.fullmatch(r"\w[\w:.-]*", rest[0]):
            return count + 1
    program = words[0].rpartition("/")[2] if "=" not in words[0] else ""
    if words[1:] and words[1] in SUBCOMMANDS.get(program, "").split():
        return 2
    return int(program in ANY_ARGUMENTS)
