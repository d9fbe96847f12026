"""Find where hunks go in a file, and put them there."""

from array import array
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from pathlib import Path

from dropstone import ToolError
from dropstone_plugins.tools.apply_patch.patches import Hunk
from dropstone_plugins.tools.shared.changes import Miss
from dropstone_plugins.tools.shared.content import newline_at, newline_near, plain, split_bom
from dropstone_plugins.tools.shared.diffs import split_lines
from dropstone_plugins.tools.shared.nearest import nearest_text


class Index:
    """A file's lines less the characters in `slack` at their ends, for finding runs of whole lines in linear time."""

    def __init__(self, lines: Sequence[bytes], slack: bytes) -> None:
        self._slack = slack
        keys = [line.rstrip(slack) for line in lines]
        self._text = b"\n".join([b"", *keys, b""])
        self._starts = array("q", accumulate((len(key) + 1 for key in keys), initial=0))

    def find(self, run: Sequence[bytes], first: int, last: int | None = None, backwards: bool = False) -> int | None:
        """The first line from `first` to `last` at which `run` starts; the last, if `backwards`."""
        needle, count = b"\n".join([b"", *(line.rstrip(self._slack) for line in run), b""]), len(self._starts)
        if first >= count or (last is not None and last < first):
            return None
        end = len(self._text) if last is None else self._starts[min(last, count - 1)] + len(needle)
        offset = (self._text.rfind if backwards else self._text.find)(needle, self._starts[first], end)
        return None if offset < 0 else bisect_left(self._starts, offset)

    def nearest(self, run: Sequence[bytes], first: int, line: int) -> int | None:
        after = self.find(run, max(line, first))
        before = self.find(run, first if after is None else max(first, 2 * line - after + 1), line, backwards=True)
        return after if before is None else before


class Target:
    """The file that hunks are for."""

    def __init__(self, data: bytes, path: Path, name: str) -> None:
        self._path, self._name = path, name
        self._bom, self._data = split_bom(data)
        self._lines = split_lines(self._data)
        self._plain = self._lines if self._data.isascii() else split_lines(plain(self._data))

    @cached_property
    def _exact(self) -> Index:
        return Index(self._plain, b"\r\n")

    @cached_property
    def _loose(self) -> Index:
        return Index(self._plain, b" \t\r\n")

    def patched(self, hunks: Sequence[Hunk]) -> bytes:
        parts: list[bytes] = []
        done, final_newline = 0, self._data.endswith(b"\n") or not self._data
        for hunk, start in self._places(hunks):
            parts += self._lines[done:start]
            done = self._apply(hunk, start, parts)
            final_newline = final_newline if hunk.final_newline is None else hunk.final_newline
        data = b"".join(parts + self._lines[done:])
        if not final_newline and data.endswith(b"\n"):
            data = data[:-1].removesuffix(b"\r")
        elif final_newline and data and not data.endswith(b"\n"):
            data += newline_at(data, len(data))
        return self._bom + split_bom(data)[1] if self._bom else data

    def _apply(self, hunk: Hunk, position: int, parts: list[bytes]) -> int:
        """Add a hunk's result to `parts`, and return the line after it. Context keeps the file's own bytes."""
        own_endings = any(line.endswith("\r") for line in hunk.lines)
        newline = newline_near(self._lines, position)
        for line in hunk.lines:
            if line[0] == "+":
                if parts and not parts[-1].endswith(b"\n"):
                    parts[-1] += newline
                parts.append(line[1:].encode() + (b"\n" if own_endings else newline))
                continue
            old, position = self._lines[position], position + 1
            newline = newline_at(old, 0) if old.endswith(b"\n") else newline
            parts += [old] * (line[0] == " ")
        return position

    def _places(self, hunks: Sequence[Hunk]) -> list[tuple[Hunk, int]]:
        places, cursor, drift = [], 0, 0
        for number, hunk in enumerate(hunks, 1):
            start = self._place(hunk, f"Hunk {number} of {self._name}", cursor, drift)
            places.append((hunk, start))
            cursor, drift = start + len(_old(hunk)), drift if hunk.line is None else start - hunk.line
        for number, ((hunk, start), (_, limit)) in enumerate(pairwise([*places, (Hunk(), len(self._lines))]), 1):
            if (old := _old(hunk)) and not (hunk.anchors or hunk.at_end or hunk.line is not None):
                index = self._exact if self._exact.find(old, start, start) == start else self._loose
                if (other := index.find(old, start + 1, limit - len(old))) is not None:
                    raise ToolError(
                        f"Hunk {number} of {self._name} fits at line {start + 1} and at line {other + 1}. "
                        "Nothing was changed. Add context, or name an earlier line after @@."
                    )
        return places

    def _place(self, hunk: Hunk, label: str, cursor: int, drift: int) -> int:
        old, first = _old(hunk), self._after_anchors(hunk, label, cursor)
        if not old:
            if hunk.line is not None and not hunk.at_end:
                return min(max(hunk.line + drift, cursor), len(self._lines))
            return first if hunk.anchors and not hunk.at_end else len(self._lines)
        if first > cursor and old[0].strip() == self._plain[first - 1].strip():
            first -= 1  # The hunk repeats its anchor.
        first = max(first, len(self._lines) - len(old)) if hunk.at_end else first
        line = first if hunk.line is None else hunk.line + drift
        if (start := self._exact.nearest(old, first, line)) is None:
            start = self._loose.nearest(old, first, line)
        if start is None:
            where = " at its end" if hunk.at_end else f" after line {first}" if first else ""
            raise self._miss(f"{label} does not match the file{where}.", old)
        return start

    def _after_anchors(self, hunk: Hunk, label: str, cursor: int) -> int:
        first = cursor
        for anchor in (it.encode() for it in hunk.anchors):
            if (line := self._anchor(anchor, first, len(self._plain))) is not None:
                first = line + 1
            elif not _old(hunk) or self._anchor(anchor, 0, first) is None:  # An earlier hunk may share the anchor.
                raise self._miss(f"{label}: no line has its anchor, {anchor.decode()!r}.", [anchor])
        return first

    def _anchor(self, anchor: bytes, first: int, end: int) -> int | None:
        """The line that is the anchor, else the first that holds it."""
        holding = None
        for number in range(first, end):
            if anchor in self._plain[number]:
                if self._plain[number].strip() == anchor:
                    return number
                holding = number if holding is None else holding
        return holding

    def _miss(self, message: str, wanted: list[bytes]) -> Miss:
        return Miss(message, self._path, nearest_text(self._data, b"\n".join(wanted)))


def _old(hunk: Hunk) -> list[bytes]:
    """A diff from git shows a BOM as part of the first line."""
    return [line.encode() if row else split_bom(line.encode())[1] for row, line in enumerate(hunk.side("-"))]
