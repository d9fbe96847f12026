"""Unified diffs, numbered and coloured."""

from collections.abc import Callable, Iterator

from rich.text import Text

from dropstone_plugins.common.text import printable
from dropstone_plugins.ui.shared.diffs import Hunk, Line, Names, read_diff
from dropstone_plugins.ui.terminal.paint import INDENT, Painter

STYLES = {"+": "green", "-": "red", " ": "dim"}


def parse(diff: str) -> list[Line]:
    """The lines to draw. One with the sign `file` names a file."""
    lines: list[Line] = []
    for part in read_diff(diff):
        if isinstance(part, Names):
            lines.append(Line("file", _label(part)))
        elif isinstance(part, Hunk):
            lines += [Line("note", "⋮"), *part.lines] if lines and lines[-1].number else part.lines
        else:
            lines.append(Line("note", part))
    return lines


def _label(names: Names) -> str:
    if not names.new:
        return f"{names.old} (deleted)"
    return names.new if names.old in ("", names.new) else f"{names.old} → {names.new}"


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
