"""Reading the unified diffs that tools and commands give."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_RANGES = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")


class Names(NamedTuple):
    """A file before and after. One is empty if the file is new or deleted."""

    old: str
    new: str


class Line(NamedTuple):
    """`sign` is `+`, `-` or a space, with the line's number in its file; or `note` for a remark."""

    sign: str
    text: str
    number: int = 0


class Hunk(NamedTuple):
    names: Names
    start: int  # in the new file
    lines: list[Line]
    whole: bool  # False if the diff was cut short

    def side(self, sign: str) -> str:
        """The text before the change for `-`, and after it for `+`."""
        return "".join(f"{line.text}\n" for line in self.lines if line.sign in (" ", sign))


def read_diff(diff: str) -> Iterator[Names | Hunk | str]:
    """In order: each file's names, its hunks, and any remarks between them."""
    lines, names = iter(diff.removesuffix("\n").split("\n")), Names("", "")
    for line in lines:
        if line.startswith("--- "):
            names = Names(_name(line, "a/"), "")
        elif line.startswith("+++ "):
            yield (names := Names(names.old, _name(line, "b/")))
        elif ranges := _RANGES.match(line):
            old, old_count, new, new_count = (int(it or 1) for it in ranges.groups())
            yield _hunk(names, lines, range(old, old + old_count), range(new, new + new_count))
        elif line:
            yield line


def _name(header: str, prefix: str) -> str:
    return "" if header[4:] == "/dev/null" else header[4:].removeprefix(prefix)


def _hunk(names: Names, source: Iterator[str], old: range, new: range) -> Hunk:
    """Lines are counted off, since a removed `-- comment` looks like the start of another file."""
    start, lines = max(1, new.start), []
    while (old or new) and (line := next(source, None)) is not None:
        if (sign := line[:1] or " ") in "+- ":
            lines.append(Line(sign, line[1:].removesuffix("\r"), (old if sign == "-" else new).start))
            old = old if sign == "+" else old[1:]
            new = new if sign == "-" else new[1:]
        else:
            lines.append(Line("note", line))
            if not line.startswith("\\ No newline"):
                break
    return Hunk(names, start, lines, whole=not (old or new))
