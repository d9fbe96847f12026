"""Unified diffs, numbered and coloured."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from rich.text import Text

from dropstone_plugins.common.text import printable
from dropstone_plugins.ui.terminal.paint import INDENT, Painter

STYLES = {"+": "green", "-": "red", " ": "dim"}
_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")


class Line(NamedTuple):
    """`sign` is that of a line in a hunk, `file` for a file's name, or `note`."""

    sign: str
    text: str
    number: int = 0


def parse(diff: str) -> list[Line]:
    """Hunks are counted out, so a removed line that starts with `--` is not taken for a header."""
    lines: list[Line] = []
    old = new = old_left = new_left = 0
    for source in diff.removesuffix("\n").split("\n"):
        sign, text = source[:1] or " ", source[1:].removesuffix("\r")
        if sign in STYLES and (old_left > 0 or new_left > 0):
            lines.append(Line(sign, text, old if sign == "-" else new))
            old, old_left = (old, old_left) if sign == "+" else (old + 1, old_left - 1)
            new, new_left = (new, new_left) if sign == "-" else (new + 1, new_left - 1)
        elif hunk := _HUNK.match(source):
            old, old_left, new, new_left = (int(it[:12]) if it else 1 for it in hunk.groups())
            lines += [Line("note", "⋮")] if lines and lines[-1].number else []
        elif source.startswith(("--- ", "+++ ")):
            _name_file(lines, source)
        elif source:
            lines.append(Line("note", source))
    return lines


def _name_file(lines: list[Line], header: str) -> None:
    name = header[4:].removeprefix("a/" if header.startswith("-") else "b/")
    if header.startswith("+") and lines and lines[-1].sign == "file":
        names = dict.fromkeys(it for it in (lines.pop().text, name) if it != "/dev/null")
        name = " → ".join(names) + " (deleted)" * (name == "/dev/null")
    lines.append(Line("file", name))


def without_sole_name(lines: list[Line], title: str) -> list[Line]:
    """A call's title already names its one file."""
    files = [line for line in lines if line.sign == "file"]
    return lines[1:] if files == lines[:1] == [Line("file", title)] else lines


def tally(lines: list[Line]) -> Text:
    added, removed = (sum(line.sign == sign for line in lines) for sign in "+-")
    return Text.assemble((f"+{added}", "green"), " ", (f"−{removed}", "red"))


def draw(painter: Painter, lines: list[Line], clean: Callable[[str], str] = printable) -> Iterator[str]:
    digits = max(3, len(str(max((line.number for line in lines), default=0))))
    for sign, source, number in lines:
        text = clean(source).expandtabs(4)
        if sign == "file":
            yield from painter.wrapped(Text(text, "bold"))
        elif sign == "note":
            margin = INDENT + " " * (digits - 1)
            yield from painter.wrapped(Text(text, "dim"), margin, margin)
        else:
            first = Text.assemble(INDENT, (f"{number:{digits}} ", "dim"), (f"{sign} ", STYLES[sign]))
            yield from painter.wrapped(Text(text, STYLES[sign]), first, " " * len(first))
