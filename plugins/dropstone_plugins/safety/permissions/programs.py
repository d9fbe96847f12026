"""What common programs do with their arguments: run other commands, or write to a file."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import takewhile

from dropstone_plugins.safety.permissions.words import Word

UNKNOWN = Word("", "", 0)
SHELLS = frozenset({"sh", "bash", "dash", "zsh", "ksh", "ash", "fish"})

# For each program that runs the rest of its line: the options that take a value, and how many operands come first.
WRAPPERS = {
    "builtin": ("", 0),
    "busybox": ("", 0),
    "caffeinate": ("-t -w", 0),
    "chroot": ("--userspec --groups", 1),
    "chrt": ("", 1),
    "command": ("", 0),
    "doas": ("-u -C", 0),
    "env": ("-u --unset -C --chdir -a --argv0 -P", 0),
    "exec": ("-a", 0),
    "flock": ("-w --timeout -E --conflict-exit-code", 1),
    "ionice": ("-c --class -n --classdata", 0),
    "nice": ("-n --adjustment", 0),
    "nohup": ("", 0),
    "setsid": ("", 0),
    "stdbuf": ("-i --input -o --output -e --error", 0),
    "strace": ("-e -o -p -s -u -E -P", 0),
    "sudo": ("-u --user -g --group -C -D --chdir -h --host -p --prompt -R -r -T -t -U", 0),
    "taskset": ("", 1),
    "time": ("-f --format -o --output", 0),
    "timeout": ("-k --kill-after -s --signal", 1),
    "unbuffer": ("", 0),
    "watch": ("-n --interval", 0),
    "xargs": ("-a --arg-file -d --delimiter -E -I -L -n --max-args -P --max-procs -s --max-chars", 0),
}
GIT_OPTIONS = "-C -c --git-dir --work-tree --namespace --config-env"
FIND_RUNS = ("-exec", "-execdir", "-ok", "-okdir")

# Options whose value is a shell line.
LINE_OPTIONS = {
    "env": "-S --split-string",
    "flock": "-c --command",
    "git": "--exec --upload-pack --receive-pack --extcmd --open-files-in-pager",
    "git grep": "-O",
    "git rebase": "-x",
    "rg": "--pre --hostname-bin",
    "script": "-c --command",
    "sort": "--compress-program",
    "su": "-c --command",
    "tar": "--to-command --use-compress-program",
}
# Options by which a program that is usually allowed for reading writes a file.
OUTPUT_OPTIONS = {
    "find": "-fprint -fprint0 -fprintf -fls",
    "git": "--output",
    "sort": "-o --output",
    "time": "-o --output",
    "tree": "-o",
}
# They evaluate an array's subscript, even from inside single quotes.
EVALUATORS = frozenset({"[", "[[", "declare", "export", "let", "local", "printf", "read", "test", "typeset", "unset"})


def name_of(words: list[Word]) -> str:
    return os.path.basename(words[0].text)


def plainly(words: list[Word]) -> list[str]:
    """The command with no quotes, no path to the program, and none of git's options before the subcommand."""
    return [name_of(words), *(word.text for word in plain_arguments(words))]


def plain_arguments(words: list[Word]) -> list[Word]:
    return operands(words, GIT_OPTIONS) if name_of(words) == "git" else words[1:]


def operands(words: list[Word], valued: str) -> list[Word]:
    """What follows a program's leading options, of which those in `valued` take the next word."""
    index, options = 1, valued.split()
    while index < len(words) and (text := words[index].text).startswith("-"):
        if text == "--":
            return words[index + 1 :]
        letters = [] if text.startswith("--") else [f"-{letter}" in options for letter in text[1:]]
        index += 2 if text in options or (letters[-1:] == [True] and not any(letters[:-1])) else 1
    return words[index:]


def table_keys(words: list[Word]) -> set[str]:
    """What a table may list the command under: `git`, or `git log`."""
    name = name_of(words)
    return {name, *(f"{name} {word.text}" for word in plain_arguments(words)[:1])}


def option_values(words: list[Word], table: dict[str, str]) -> Iterator[tuple[Word, Word]]:
    """For each option that `table` lists for the command: the word that holds its value, and that value."""
    name = name_of(words)
    options = [option for key in table_keys(words) for option in table.get(key, "").split()]
    if name in WRAPPERS and name != "flock":  # Later options are those of the command that it runs.
        words = words[: len(words) - len(operands(words, WRAPPERS[name][0])) + 1]
    for option in options:
        short = len(option) == 2
        joined = option if short else f"{option}="
        for word, following in zip(words[1:], [*words[2:], None], strict=False):
            if word.text.startswith(joined) and word.text != joined:
                yield word, word._replace(raw=word.raw.removeprefix(joined), text=word.text.removeprefix(joined))
            elif following and (word.text == option or (short and re.fullmatch(f"-[a-zA-Z]+{option[1]}", word.text))):
                yield following, following


def inner_commands(words: list[Word]) -> Iterator[list[Word]]:
    """Commands that this one runs, given as words."""
    name = name_of(words)
    if name == "find":
        rest = iter(words)
        for word in rest:
            if word.text in FIND_RUNS:
                yield _filled(takewhile(lambda it: it.text not in (";", "+"), rest), "./")
    elif name in WRAPPERS and name != "watch" and not (name == "command" and _has(words[:2], "-v", "-V")):
        valued, leading = WRAPPERS[name]
        inner = operands(words, valued)[leading:]
        yield [*_filled(inner, ""), UNKNOWN] if inner and name == "xargs" else inner


def inner_lines(words: list[Word], given: Word | None) -> Iterator[Word]:
    """Shell lines that this command runs. `given` is its standard input, if that is written out."""
    name = name_of(words)
    if name in ("eval", "watch"):
        rest = operands(words, "-n --interval" if name == "watch" else "")
        yield Word("", " ".join(it.text for it in rest), None if all(it.literal for it in rest) else 0)
    elif name == "trap":
        yield from operands(words, "")[:-1][:1]
    elif name == "alias":
        yield from (it._replace(text=it.text.partition("=")[2]) for it in words[1:])
    elif name in (*SHELLS, "source", "."):
        yield from _shell_input(words, given or UNKNOWN)
    yield from (value for _, value in option_values(words, LINE_OPTIONS))


def outputs(words: list[Word]) -> Iterator[Word]:
    return (value for _, value in option_values(words, OUTPUT_OPTIONS))


def hides_a_command(words: list[Word]) -> bool:
    quoted = (it.text for it in words[1:] if it.unknown is None)
    return name_of(words) in EVALUATORS and any(re.match(r"[-\w=]+\[[^]]*(\$\(|`)", it) for it in quoted)


def _has(words: list[Word], *texts: str) -> bool:
    return any(word.text in texts for word in words)


def _filled(words: Iterable[Word], start: str) -> list[Word]:
    """Of what replaces `{}`, only the `start` is known. What find puts there is a path, never an option."""
    return [Word(it.raw, f"{start}{{}}", len(start)) if it.text == "{}" else it for it in words]


def _shell_input(words: list[Word], given: Word) -> list[Word]:
    signed = [it._replace(text=f"-{it.text[1:]}") if it.text.startswith("+") else it for it in words]
    rest = operands(signed, "-o -O --rcfile --init-file")
    flags = "".join(it.text for it in words[1 : len(words) - len(rest)] if not it.text.startswith("--"))
    if "c" in flags:
        return rest[:1]
    if rest and rest[0].raw.startswith("<("):
        return [UNKNOWN]
    from_input = "s" in flags or not rest or rest[0].text in ("/dev/stdin", "/dev/fd/0")
    return [given] if from_input and not _has(words, "--version", "--help") else []
