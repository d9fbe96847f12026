"""Which arguments of a command may be files, and whether the program reads or changes them."""

import re
from collections.abc import Iterator
from typing import Literal

from dropstone_plugins.safety.permissions import programs
from dropstone_plugins.safety.permissions.words import Word

Use = Literal["lists", "reads", "may write", "writes"]

TAKE_NO_FILES = frozenset({"echo", "expr", "printf", "tr"})
LISTERS = frozenset({"[", "[[", "git check-ignore", "ls", "stat", "test"})  # They never open the file.
READERS = frozenset(
    {"cat", "cd", "cmp", "cp", "cut", "diff", "du", "file", "find", "grep", "head", "jq", "nl"}
    | {"readlink", "realpath", "rg", "sed", "sort", "tail", "tree", "wc"}
    | {f"git {it}" for it in ("add", "blame", "commit", "diff", "grep", "log", "ls-files", "show")}
    | {"git status"}
)
# Options that turn one of those into a writer.
WRITING_OPTIONS = {"cp": r"-[a-zA-Z]*[lst]|--[lst]", "find": r"-(delete|exec|ok)", "sed": r"-[a-zA-Z]*[iI]|--i"}
WRITE_ALL = frozenset({"chmod", "mkdir", "mv", "rm", "rmdir", "tee", "touch"})
WRITE_LAST = frozenset({"cp", "install", "ln"})

# Options whose value is text, however much it looks like a path.
TEXT_OPTIONS = {
    "awk": "-F",
    "cut": "-d --delimiter",
    "git": "--grep --message",
    "git commit": "-m",
    "git log": "-S -G",
    "grep": "-e --regexp",
    "rg": "-e --regexp",
    "sed": "-e --expression",
    "sort": "-t",
}
# Programs whose first operand is a pattern or a script, with the options before it that take a value.
PATTERN_FIRST = {
    "awk": "-F -v",
    "git grep": "",
    "grep": "-A -B -C -m",
    "jq": "",
    "rg": "-A -B -C -g --glob -m -t --type",
    "sed": "",
}
PATTERN_ELSEWHERE = r"-$|-\w*[ef]|--(ex[ep]|f|reg|source)"


def file_arguments(words: list[Word]) -> Iterator[tuple[Word, Use]]:
    name = programs.name_of(words)
    if name in TAKE_NO_FILES:
        return
    use = _use(words)
    texts = {id(word) for word in _texts(words) if not word.pattern}
    for word in words[1:]:
        if id(word) not in texts:
            yield word, "writes" if name in WRITE_LAST and word is words[-1] else use


def _use(words: list[Word]) -> Use:
    if not LISTERS.isdisjoint(programs.table_keys(words)):
        return "lists"
    return "writes" if programs.name_of(words) in WRITE_ALL else "reads" if _only_reads(words) else "may write"


def _only_reads(words: list[Word]) -> bool:
    writing = WRITING_OPTIONS.get(programs.name_of(words))
    return not READERS.isdisjoint(programs.table_keys(words)) and not (writing and _has_option(words, writing))


def _has_option(words: list[Word], pattern: str) -> bool:
    return any(re.match(pattern, word.text) for word in words[1:])


def _texts(words: list[Word]) -> Iterator[Word]:
    yield from (holder for holder, _ in programs.option_values(words, TEXT_OPTIONS))
    yield from _exclusions(words)
    for key in PATTERN_FIRST.keys() & programs.table_keys(words):
        if not _has_option(words, PATTERN_ELSEWHERE):
            command = programs.plain_arguments(words) if " " in key else words
            yield from programs.operands(command, PATTERN_FIRST[key])[:1]


def _exclusions(words: list[Word]) -> Iterator[Word]:
    """What is named only to be left alone, as in `--exclude .git` and `find -not -path './.git/*'`."""
    texts = ["", *(word.text for word in words), ""]
    for earlier, before, word, after in zip(texts, texts[1:], words[1:], texts[3:], strict=False):
        negated = before in ("-path", "-name") and (earlier in ("-not", "!") or after == "-prune")
        if negated or before in ("--exclude", "--exclude-dir") or word.text.startswith(("--exclude", "--ignore")):
            yield word
