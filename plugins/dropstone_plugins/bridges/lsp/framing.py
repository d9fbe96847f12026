"""The base protocol: JSON messages, each after a Content-Length header."""

import json
import re

from dropstone import Json

HEADER_LIMIT = 64 * 1024
MESSAGE_LIMIT = 256 * 1024 * 1024
_LENGTH = re.compile(rb"content-length: *(\d{1,12})", re.I)


def frame(message: Json) -> bytes:
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


class Frames:
    """Turns a server's output into messages. Raises ValueError for anything else."""

    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, data: bytes) -> list[Json]:
        self._buffer += data
        messages = []
        while (span := self._next_body()) and span.stop <= len(self._buffer):
            messages.append(_decode(self._buffer[span]))
            del self._buffer[: span.stop]
        return messages

    def _next_body(self) -> slice | None:
        end = self._buffer.find(b"\r\n\r\n", 0, HEADER_LIMIT)
        if end < 0 and len(self._buffer) < HEADER_LIMIT:
            return None
        length = _LENGTH.search(self._buffer, 0, max(end, 0))  # A launcher script may print a banner first.
        if not length:
            raise ValueError("no Content-Length header")
        if int(length[1]) > MESSAGE_LIMIT:
            raise ValueError("a message of over 256 MiB")
        return slice(end + 4, end + 4 + int(length[1]))


def _decode(body: bytearray) -> Json:
    try:
        message = json.loads(body.decode(errors="replace"))
    except RecursionError:
        raise ValueError("a message that is nested too deeply") from None
    if not isinstance(message, dict):
        raise ValueError("a message that is not a JSON object")
    return message
