"""Server-sent events."""

EVENT_LIMIT = 64 * 1024 * 1024


class SseReader:
    """Turns the bytes of a stream, cut anywhere, into the data of its events.

    Lines are split before they are decoded: JSON may hold U+2028 and its kin, at which text would split too.
    """

    def __init__(self) -> None:
        self._line = bytearray()
        self._data = bytearray()
        self._after_cr = False
        self._at_start = True

    def feed(self, chunk: bytes) -> list[str]:
        """The events that `chunk` completes. Raises ValueError for one over 64 MiB."""
        lines = (chunk.removeprefix(b"\n") if self._after_cr else chunk).splitlines(keepends=True)
        if chunk:
            self._after_cr = chunk.endswith(b"\r")
        events = []
        for line in lines:
            self._line += line
            if line.endswith((b"\n", b"\r")) and (event := self._take_line()):
                events.append(event)
        if len(self._line) + len(self._data) > EVENT_LIMIT:
            raise ValueError("an event is larger than 64 MiB")
        return events

    def close(self) -> list[str]:
        """The last event, if the stream ended without the blank line after it. It may be cut short."""
        return self.feed(b"\r\r")

    def _take_line(self) -> str:
        line, self._line = self._line.rstrip(b"\r\n"), bytearray()
        if self._at_start:
            line, self._at_start = line.removeprefix(b"\xef\xbb\xbf"), False
        if not line:
            data, self._data = self._data, bytearray()
            return data[:-1].decode(errors="replace")
        name, _, value = line.partition(b":")
        if name == b"data":
            self._data += value.removeprefix(b" ") + b"\n"
        return ""
