"""A table of rows that start with `|`."""

import re
from collections.abc import Iterator
from itertools import zip_longest

from rich.text import Text

from dropstone_plugins.ui.terminal.markdown.inline import Inline
from dropstone_plugins.ui.terminal.paint import INDENT, Painter

MOST_HELD = 30
GAP = "   "
NARROWEST = 4
_BAR = re.compile(r"(?<!\\)\|")
_RULE = re.compile(r"\s*:?-+:?\s*")


class Table:
    """Rows are held to size the columns. A longer table goes on in batches, whose columns only widen."""

    def __init__(self, painter: Painter, inline: Inline) -> None:
        self.held: list[list[Text]] = []
        self._painter, self._inline = painter, inline
        self._widths: list[int] = []
        self._right_aligned: list[bool] | None = None  # known once the rule under the header is read
        self._header_drawn = False

    def add(self, line: str) -> Iterator[str]:
        cells = _BAR.split(line.strip().removeprefix("|").removesuffix("|"))
        if self._right_aligned is None and self.held and all(map(_RULE.fullmatch, cells)):
            self._right_aligned = [cell.strip().endswith(":") and not cell.strip().startswith(":") for cell in cells]
        else:
            self.held = [*self.held, [self._inline(cell.strip().replace("\\|", "|")) for cell in cells]]
        if len(self.held) >= MOST_HELD:
            yield from self.flush()

    def flush(self) -> Iterator[str]:
        held, self.held = self.held, []
        sizes = [self._widths, *([cell.cell_len for cell in row] for row in held)]
        self._widths = [max(column) for column in zip_longest(*sizes, fillvalue=0)]
        widths = _fit(self._widths, self._painter.width - 1 - len(INDENT) - len(GAP) * (len(self._widths) - 1))
        for row in held:
            is_header, self._header_drawn = self._right_aligned is not None and not self._header_drawn, True
            yield from self._row(row, widths, "bold" if is_header else "")
            if is_header:
                yield self._painter.row(INDENT, Text(GAP.join("─" * width for width in widths), "dim"))

    def _row(self, cells: list[Text], widths: list[int], style: str) -> Iterator[str]:
        columns = [self._painter.split(cell, width) for cell, width in zip(cells, widths, strict=False)]
        right = [*(self._right_aligned or []), *[False] * len(cells)]
        for pieces in zip_longest(*columns, fillvalue=Text()):
            line = Text(style=style)
            for piece, width, to_right in zip(pieces, widths, right, strict=False):
                padding = " " * (width - piece.cell_len)
                line.append_text(Text.assemble(*((padding, piece) if to_right else (piece, padding)), GAP))
            line.rstrip()
            yield self._painter.row(INDENT, line)


def _fit(widths: list[int], room: int) -> list[int]:
    """Narrow columns get what they want, and wide ones share the rest."""
    fitted = list(widths)
    for done, column in enumerate(sorted(range(len(widths)), key=widths.__getitem__)):
        fitted[column] = min(widths[column], max(NARROWEST, room // (len(widths) - done)))
        room -= fitted[column]
    return fitted
