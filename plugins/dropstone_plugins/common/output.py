"""What a command prints, held in bounded memory."""

import codecs
import time
from collections import deque

from dropstone import ToolInput

KEPT_BYTES = 1 << 20  # of the start, and as much of the end
LONG_LINE = 4096
PROGRESS_BYTES = 16_384
PROGRESS_SECONDS = 0.05


class Output:
    """The start and the end of all that was added since the last `take`."""

    def __init__(self) -> None:
        self._head = bytearray()
        self._tail: deque[bytes] = deque()
        self._tail_size = self._dropped = 0
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def __bool__(self) -> bool:
        return bool(self._head)

    def add(self, data: bytes) -> None:
        room = KEPT_BYTES - len(self._head)
        self._head += data[:room]
        if rest := data[room:]:
            self._tail.append(rest)
            self._tail_size += len(rest)
            while self._tail_size - len(self._tail[0]) >= KEPT_BYTES:
                size = len(self._tail.popleft())
                self._tail_size, self._dropped = self._tail_size - size, self._dropped + size

    def take(self, final: bool) -> str:
        """Unless `final`, a character that has only partly arrived waits for the next call."""
        head, tail = bytes(self._head), b"".join(self._tail)
        if self._dropped:  # The gap takes whole lines where it can: half a secret would get past a redactor.
            end, start = head.rfind(b"\n", -LONG_LINE) + 1 or len(head), tail.find(b"\n", 0, LONG_LINE) + 1
            gap = self._dropped + len(head) - end + start
            head, tail = head[:end] + f"[... {gap:,} bytes of output were not kept ...]\n".encode(), tail[start:]
        self._head.clear()
        self._tail.clear()
        self._tail_size = self._dropped = 0
        return self._decoder.decode(head + tail, final)


class Progress:
    """Passes output to the UI as it comes. Of a flood, only the latest lines, a few times a second."""

    def __init__(self, call: ToolInput) -> None:
        self._call, self._pending, self._skipped, self._due = call, b"", False, 0.0
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    async def add(self, data: bytes) -> None:
        self._skipped |= len(self._pending) + len(data) > PROGRESS_BYTES
        self._pending = (self._pending + data[-PROGRESS_BYTES:])[-PROGRESS_BYTES:]
        if time.monotonic() >= self._due:
            await self.flush()

    async def flush(self) -> None:
        if self._pending:
            data = b"\n...\n" + self._pending[self._pending.find(b"\n") + 1 :] if self._skipped else self._pending
            self._pending, self._skipped = b"", False
            await self._call.progress(self._decoder.decode(data))
            self._due = time.monotonic() + PROGRESS_SECONDS
