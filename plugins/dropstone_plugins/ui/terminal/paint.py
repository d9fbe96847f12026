"""Turning styled text into the terminal's rows. Only its own 16 colours are used, so they suit its theme."""

import os
from collections.abc import Iterable, Iterator

from rich.color import ColorSystem
from rich.console import Console
from rich.text import Text

from dropstone_plugins.common.text import printable

INDENT = "  "
LONGEST_RUN = 2000  # characters wrapped at a time


def plain(text: object, style: str = "") -> Text:
    """Anyone's text, with no markup or escape sequence in effect."""
    return Text(printable(str(text)).expandtabs(4), style)


def one_line(text: object, style: str = "") -> Text:
    return plain(" ".join(str(text)[:LONGEST_RUN].split()), style)


def more_lines(count: int, hint: str = "") -> Text:
    return Text(f"… {count:,} more line{'s' * (count != 1)}{hint}", "dim")


class Painter:
    """Makes rows of at most `width` cells."""

    def __init__(self, width: int) -> None:
        self.width = width
        self._console = Console(color_system="standard", width=width)
        self._coloured = not os.environ.get("NO_COLOR")

    def row(self, *parts: Text | str) -> str:
        """A row of any length."""
        pieces = []
        for segment, style, _ in Text.assemble(*parts).render(self._console):
            shown = style if self._coloured or not style else style.without_color
            text = printable(segment)
            pieces.append(shown.render(text, color_system=ColorSystem.STANDARD) if shown else text)
        return "".join(pieces)

    def cropped(self, *parts: Text | str, keep: Text | None = None) -> str:
        """One row. What does not fit is cut from the end of `parts`, never from `keep`."""
        text, keep = Text.assemble(*parts), keep or Text()
        text.truncate(max(8, self.width - 1 - keep.cell_len), overflow="ellipsis")
        return self.row(text, keep)

    def split(self, text: Text, width: int) -> list[Text]:
        """A line broken between words."""
        if text.cell_len <= width:
            return [text]
        lines = list(text.wrap(self._console, max(4, width), overflow="fold"))
        for line in lines[:-1]:
            line.rstrip()
        return lines

    def wrapped(self, text: Text, first: Text | str = INDENT, rest: Text | str = INDENT) -> Iterator[str]:
        """Rows for `text`, with `first` before the first and `rest` before the others."""
        width = self.width - 1 - len(first)
        for line in text.split(allow_blank=True) if "\n" in text.plain else [text]:
            runs = line.divide(range(LONGEST_RUN, len(line), LONGEST_RUN)) if len(line) > LONGEST_RUN else [line]
            for piece in (piece for run in runs for piece in self.split(run, width)):
                yield self.row(first, piece)
                first = rest

    def paragraphs(self, lines: Iterable[str], style: str = "", margin: Text | str = INDENT) -> Iterator[str]:
        for line in lines:
            yield from self.wrapped(plain(line, style), margin, margin)
