"""A file's lines as offsets into its bytes. A list of them would take three times the file's size."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from io import BytesIO
from itertools import accumulate


class FileLines:
    """Numbered from 0, with their endings."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self._starts = array("I", accumulate(map(len, BytesIO(data)), initial=0))

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, number: int) -> bytes:
        return bytes(self.between(number, number + 1))

    def offset(self, number: int) -> int:
        return self._starts[number]

    def between(self, first: int, end: int) -> memoryview:
        return memoryview(self.data)[self._starts[first] : self._starts[end]]

    def holding(self, text: bytes, first: int, end: int) -> Iterator[int]:
        """The lines from `first` up to `end` that have `text` in them."""
        while (offset := self.data.find(text, self._starts[first], self._starts[end])) >= 0:
            first = bisect_right(self._starts, offset)
            yield first - 1


class Index:
    """A file's lines less the characters in `slack` at their ends, for finding runs of whole lines in linear time."""

    def __init__(self, data: bytes, slack: bytes) -> None:
        text = BytesIO()
        text.write(b"\n")
        lengths = (text.write(line.rstrip(slack) + b"\n") for line in BytesIO(data))
        self._starts = array("I", accumulate(lengths, initial=0))  # of the line feed before each line
        self._slack, self._text = slack, text.getvalue()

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
