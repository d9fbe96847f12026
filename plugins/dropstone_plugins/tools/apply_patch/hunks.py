"""Find where hunks go in a file, and put them there."""

from collections.abc import Sequence
from functools import cached_property
from io import BytesIO
from itertools import pairwise
from pathlib import Path

from dropstone import ToolError
from dropstone_plugins.tools.apply_patch.lines import FileLines, Index
from dropstone_plugins.tools.apply_patch.patches import Hunk
from dropstone_plugins.tools.shared.changes import Miss
from dropstone_plugins.tools.shared.content import newline_at, plain, refuse_utf16, split_bom
from dropstone_plugins.tools.shared.nearest import nearest_text


class Target:
    """The file that hunks are for."""

    def __init__(self, data: bytes, path: Path, name: str) -> None:
        refuse_utf16(data, name)
        self._path, self._name = path, name
        self._bom, self._data = split_bom(data)
        self._lines = FileLines(self._data)

    @cached_property
    def _readable(self) -> FileLines:
        """As the model reads them."""
        return self._lines if self._data.isascii() else FileLines(plain(self._data))

    @cached_property
    def _exact(self) -> Index:
        return Index(self._readable.data, b"\r\n")

    @cached_property
    def _loose(self) -> Index:
        return Index(self._readable.data, b" \t\r\n")

    def patched(self, hunks: Sequence[Hunk]) -> bytes:
        result = BytesIO()
        result.write(self._bom)
        done, final_newline = 0, self._data.endswith(b"\n") or not self._data
        for hunk, start in self._places(hunks):
            result.write(self._lines.between(done, start))
            done = self._apply(hunk, start, result)
            final_newline = final_newline if hunk.final_newline is None else hunk.final_newline
        result.write(self._lines.between(done, len(self._lines)))
        data = result.getvalue()
        if not final_newline and data.endswith(b"\n"):
            data = data[: -len(newline_at(data, len(data) - 1))]
        elif final_newline and data != self._bom and not data.endswith(b"\n"):
            data += newline_at(data, len(data))
        return data.removeprefix(self._bom) if data.startswith(self._bom * 2) else data  # The patch had the BOM too.

    def _apply(self, hunk: Hunk, position: int, result: BytesIO) -> int:
        """Write a hunk's result, and return the line after it. Context keeps the file's own bytes."""
        own_endings = any(line.endswith("\r") for line in hunk.lines)
        newline = newline_at(self._data, self._lines.offset(position))
        for line in hunk.lines:
            if line[0] == "+":
                if result.tell() > len(self._bom) and result.getbuffer()[-1] != ord("\n"):
                    result.write(newline)
                result.write(line[1:].encode() + (b"\n" if own_endings else newline))
                continue
            newline = newline_at(self._data, self._lines.offset(position))
            if line[0] == " ":
                result.write(self._lines[position])
            position += 1
        return position

    def _places(self, hunks: Sequence[Hunk]) -> list[tuple[Hunk, int]]:
        places, cursor, drift = [], 0, 0
        for number, (previous, hunk) in enumerate(pairwise([Hunk(), *hunks]), 1):
            label = f"Hunk {number} of {self._name}"
            start = cursor if _continues(previous, hunk) else self._place(hunk, label, cursor, drift)
            places.append((hunk, start))
            cursor, drift = start + len(_old(hunk)), drift if hunk.line is None else start - hunk.line
        for number, ((hunk, start), (_, limit)) in enumerate(pairwise([*places, (Hunk(), len(self._lines))]), 1):
            if (old := _old(hunk)) and not (hunk.at_end or hunk.line is not None):
                index = self._exact if self._exact.find(old, start, start) == start else self._loose
                other = index.find(old, start + 1, limit - len(old))
                if other is not None and not self._anchor_chooses(hunk, start, other):
                    raise ToolError(
                        f"Hunk {number} of {self._name} fits at line {start + 1} and at line {other + 1}. "
                        "Nothing was changed. Add context, or name a line just before it after @@."
                    )
        return places

    def _anchor_chooses(self, hunk: Hunk, start: int, other: int) -> bool:
        """Whether the anchor is right at `start`, or its block ends before `other`. A class may hold both."""
        if not hunk.anchors:
            return False
        row = max(self._readable.holding(hunk.anchors[-1].strip().encode(), 0, start + len(_old(hunk))), default=start)
        depth, between = _indent(self._readable[row]), (self._readable[it] for it in range(start, other + 1))
        return row >= start - 1 or any(line.strip() and _indent(line) <= depth for line in between)

    def _place(self, hunk: Hunk, label: str, cursor: int, drift: int) -> int:
        old, first = _old(hunk), self._after_anchors(hunk, label, cursor)
        if not old:
            if hunk.line is not None and not hunk.at_end:
                return min(max(hunk.line + drift, cursor), len(self._lines))
            return first if hunk.anchors and not hunk.at_end else len(self._lines)
        if first > cursor:  # The hunk may have its anchor among its own lines.
            anchor = self._readable[first - 1].strip()
            starts = (first - 1 - row for row, text in enumerate(old) if text.strip() == anchor)
            first = next((it for it in starts if it >= cursor and self._loose.find(old, it, it) == it), first)
        first = max(first, len(self._lines) - len(old)) if hunk.at_end else first
        line = first if hunk.line is None else hunk.line + drift
        start = self._nearest(old, first, line)
        if hunk.section and start is not None and start != line:  # The number is wrong; the function's name may not be.
            heading = next(self._readable.holding(hunk.section.encode(), 0, len(self._lines)), 0)
            start = (heading >= start + len(old) and self._nearest(old, heading, line)) or start
        if start is None:
            where = " at its end" if hunk.at_end else f" after line {first}" if first else ""
            early = self._loose.find(old, 0, cursor - 1) is not None
            order = " Hunks must come in the file's order, and not overlap." if early else ""
            raise self._miss(f"{label} does not match the file{where}.{order}", old)
        return start

    def _nearest(self, old: list[bytes], first: int, line: int) -> int | None:
        start = self._exact.nearest(old, first, line)
        return self._loose.nearest(old, first, line) if start is None else start

    def _after_anchors(self, hunk: Hunk, label: str, cursor: int) -> int:
        first = cursor
        for written in hunk.anchors:
            anchor = written.strip().encode()
            if (line := self._anchor(anchor, first, len(self._lines))) is not None:
                first = (self._as_indented(written.encode(), line) if len(hunk.anchors) == 1 else line) + 1
            elif not _old(hunk) or self._anchor(anchor, 0, first) is None:  # An earlier hunk may share the anchor.
                raise self._miss(f"{label}: no line has its anchor, {anchor.decode()!r}.", [anchor])
        return first

    def _as_indented(self, anchor: bytes, line: int) -> int:
        """The line that has the anchor's indentation too, if one does: a function, and not the method named alike."""
        holding = self._readable.holding(anchor, line, len(self._lines))
        return next((it for it in holding if self._readable[it].rstrip() == anchor), line)

    def _anchor(self, anchor: bytes, first: int, end: int) -> int | None:
        """The line that is the anchor, else the first that holds it."""
        holding = None
        for number in self._readable.holding(anchor, first, end):
            if self._readable[number].strip() == anchor:
                return number
            holding = number if holding is None else holding
        return holding

    def _miss(self, message: str, wanted: list[bytes]) -> Miss:
        return Miss(message, self._path, nearest_text(self._data, b"\n".join(wanted)))


def _continues(previous: Hunk, hunk: Hunk) -> bool:
    """Whether `hunk` only adds lines, and its place is given by nothing but a hunk of context before it."""
    unplaced = not (hunk.side("-") or hunk.anchors or hunk.at_end) and hunk.line is None
    return unplaced and {line[0] for line in previous.lines} == {" "}


def _indent(line: bytes) -> int:
    return len(line) - len(line.lstrip())


def _old(hunk: Hunk) -> list[bytes]:
    """A diff from git shows a BOM as part of the first line."""
    return [line.encode() if row else split_bom(line.encode())[1] for row, line in enumerate(hunk.side("-"))]
