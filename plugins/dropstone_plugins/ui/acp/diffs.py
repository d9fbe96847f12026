"""Editors want the text before and after a change; tools give a unified diff."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_RANGES = re.compile(r"@@ -\d+(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")


class Hunk(NamedTuple):
    name: str
    line: int  # in the new file
    old: str | None  # None if the file is new
    new: str
    whole: bool  # False if the diff was cut short


def hunks(diff: str) -> Iterator[Hunk]:
    lines, old_name, new_name = iter(diff.removesuffix("\n").split("\n")), "", ""
    for line in lines:
        if line.startswith("--- "):
            old_name = _name(line, "a/")
        elif line.startswith("+++ "):
            new_name = _name(line, "b/")
        elif ranges := _RANGES.match(line):
            old, new, whole = _sides(lines, int(ranges[1] or 1), int(ranges[3] or 1))
            yield Hunk(new_name or old_name, max(1, int(ranges[2])), old if old_name else None, new, whole)


def _name(header: str, prefix: str) -> str:
    name = header[4:].partition("\t")[0]
    return "" if name == "/dev/null" else name.removeprefix(prefix)


def _sides(lines: Iterator[str], old_count: int, new_count: int) -> tuple[str, str, bool]:
    """Lines are counted, since a removed `-- comment` looks like the start of another file."""
    old: list[str] = []
    new: list[str] = []
    for line in lines:
        if not line.startswith("\\ No newline"):
            if line.startswith("\\"):
                break
            old += [f"{line[1:]}\n"] * (line[:1] != "+")
            new += [f"{line[1:]}\n"] * (line[:1] != "-")
        if len(old) >= old_count and len(new) >= new_count:
            break
    return "".join(old), "".join(new), (len(old), len(new)) == (old_count, new_count)
