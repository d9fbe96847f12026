"""Cutting a reply into lines, and drawing each by its kind."""

import re
from collections.abc import Generator, Iterable, Iterator
from copy import copy

from rich.text import Text

from dropstone_plugins.common.text import printable
from dropstone_plugins.ui.terminal.markdown.code import CodeBlock
from dropstone_plugins.ui.terminal.markdown.inline import Inline
from dropstone_plugins.ui.terminal.markdown.table import Table
from dropstone_plugins.ui.terminal.paint import INDENT, Painter

LONGEST_PROSE, LONGEST_BLOCK_LINE = 600, 4000  # A longer line is drawn in pieces.
DEEPEST_INDENT = 24
_FENCE = re.compile(r"( *(?:(?:[-*+]|\d{1,9}[.)]) +)?)(`{3,}(?!.*`)|~{3,})\s*([\w+#.-]*).*")
_TABLE_ROW = re.compile(r"\s*\|[^|]+\|")
_RULE = re.compile(r" {0,3}(?:(?:- *){3,}|(?:\* *){3,}|(?:_ *){3,}|={3,} *)")
_LEAD = re.compile(r"(?P<quote>(?: {0,3}> ?){0,6})(?P<indent> *)(?:(?P<mark>[-*+]|\d{1,9}[.)]|#{1,6}) +)?")


class MarkdownStream:
    """`feed` and `close` give rows that are final; `preview` draws the rest as it stands. Line breaks are kept."""

    def __init__(self, painter: Painter, style: str = "") -> None:
        self._painter, self._style, self._inline = painter, style, Inline()
        self.has_rows = False
        self._partial = ""
        self._block: CodeBlock | Table | None = None
        self._gap = True  # whether an empty row goes before the next one
        self._open_row: tuple[Text, Text, Text] | None = None  # the end of a line drawn in pieces, and its margins

    def feed(self, text: str) -> Iterator[str]:
        *lines, last = (self._partial + text).split("\n")
        self._partial = ""
        for line in lines:
            rest = yield from self._long_part(line)
            yield from self._line(rest)
        self._partial = yield from self._long_part(last)

    def close(self) -> Iterator[str]:
        partial, self._partial = self._partial, ""
        if partial or self._open_row:
            yield from self._line(partial)
        yield from self._end_block()

    def preview(self) -> list[str]:
        twin = copy(self)
        twin._block = copy(self._block)
        return list(twin.close())

    def _long_part(self, line: str) -> Generator[str, None, str]:
        """Draw the start of a line until what is left, which is returned, is short."""
        start, is_prose = 0, not isinstance(self._block, CodeBlock) and not line.startswith("|")
        limit = LONGEST_PROSE if is_prose else LONGEST_BLOCK_LINE
        while len(line) - start > limit:
            piece = _whole_words(line[start : start + limit])
            start += len(piece)
            if is_prose:
                yield from self._end_block()
                yield from self._spaced(self._prose(_clean(piece), finished=False))
            else:
                yield from self._line(piece)
        return line[start:]

    def _line(self, source: str) -> Iterator[str]:
        line = _clean(source)
        if self._open_row:
            yield from self._spaced(self._prose(line))
        elif isinstance(self._block, CodeBlock):
            yield from self._end_block() if self._block.ends_at(line) else self._spaced(self._block.add(line))
        elif _TABLE_ROW.match(line) or (self._block and line.lstrip().startswith("|")):
            self._block = self._block or Table(self._painter, self._inline)
            yield from self._spaced(self._block.add(line))
        else:
            yield from self._end_block()
            yield from self._outside_blocks(line)

    def _outside_blocks(self, line: str) -> Iterator[str]:
        if not line.strip():
            self._gap = True
        elif fence := _FENCE.fullmatch(line):
            if fence[1].strip():  # The block is a list's item.
                yield from self._spaced(self._prose(fence[1]))
            self._block, self._gap = CodeBlock(self._painter, fence[2], fence[3], len(fence[1])), True
        elif _RULE.fullmatch(line):
            yield from self._spaced([self._painter.row(INDENT, Text("─" * min(40, self._painter.width - 3), "dim"))])
        else:
            yield from self._spaced(self._prose(line))

    def _end_block(self) -> Iterator[str]:
        block, self._block = self._block, None
        if block:
            yield from self._spaced(block.flush())
            self._gap = True

    def _spaced(self, rows: Iterable[str]) -> Iterator[str]:
        for row in rows:
            if self._gap:
                self._gap, self.has_rows = False, True
                yield ""
            yield row

    def _prose(self, line: str, finished: bool = True) -> Iterator[str]:
        if self._open_row:
            begun, first, rest = self._open_row
            text = Text.assemble(begun, self._inline(line, self._style))
        else:
            text, first, rest = self._with_margins(line)
        rows = self._painter.split(text, self._painter.width - 1 - len(first))
        last = None if finished else rows.pop()
        self._open_row = None if last is None else (_with_ending_of(line, last), rest if rows else first, rest)
        for number, row in enumerate(rows):
            yield self._painter.row(rest if number else first, row)

    def _with_margins(self, line: str) -> tuple[Text, Text, Text]:
        """A line's text, what goes before its first row, and what goes before the others."""
        lead = _LEAD.match(line)
        assert lead
        mark, body = lead["mark"] or "", line[lead.end() :]
        margin = Text.assemble(INDENT, ("▎ " * lead["quote"].count(">"), "dim"), lead["indent"][:DEEPEST_INDENT])
        if mark.startswith("#"):
            return self._inline(body, f"{self._style} bold{' underline' * (mark == '#')}"), margin, margin
        bullet = mark and ("• " if mark in "-*+" else f"{mark} ")
        return self._inline(body, self._style), Text.assemble(margin, (bullet, "dim")), margin + " " * len(bullet)


def _clean(source: str) -> str:
    return printable(source).expandtabs(4)


def _whole_words(text: str) -> str:
    """The longest start of `text` that ends after a space, outside any code span or bold run if it can."""
    ends = [space.end() for space in re.finditer(" ", text) if space.end() > len(text) // 2][::-1]
    closed = (end for end in ends if text.count("`", 0, end) % 2 == text.count("**", 0, end) % 2 == 0)
    return text[: next(closed, ends[0] if ends else len(text))]


def _with_ending_of(source: str, row: Text) -> Text:
    """Wrapping drops a space that would not fit, and the next piece needs it."""
    return row + " " if source.endswith(" ") and not row.plain.endswith(" ") else row
