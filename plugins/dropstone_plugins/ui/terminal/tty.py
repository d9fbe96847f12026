"""The terminal device itself."""

import os
import termios
from collections.abc import Iterator
from contextlib import contextmanager, suppress

INPUT_MODES, LOCAL_MODES = 0, 3


@contextmanager
def keys_held() -> Iterator[None]:
    """Keep keys that are typed while the prompt loads as they are, unechoed, for the prompt to read."""
    saved, modes = termios.tcgetattr(0), termios.tcgetattr(0)
    modes[INPUT_MODES] &= ~termios.ICRNL
    modes[LOCAL_MODES] &= ~(termios.ECHO | termios.ICANON)
    termios.tcsetattr(0, termios.TCSANOW, modes)
    try:
        yield
    finally:
        with suppress(termios.error):  # The terminal may be gone.
            termios.tcsetattr(0, termios.TCSANOW, saved)


class FrameWriter:
    """Standard output, except that a frame goes out in one write so that no terminal shows half of it."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._in_frame = False

    def begin_frame(self) -> None:
        if not self._in_frame:
            self._in_frame = True
            self.write("\x1b[?2026h")  # synchronized output

    def end_frame(self) -> None:
        self._in_frame = False
        self.write("\x1b[?2026l")
        self.flush()

    def write(self, text: str) -> None:
        self._parts.append(text)

    def flush(self) -> None:
        if not self._in_frame:
            data, self._parts = "".join(self._parts).encode(errors="replace"), []
            with suppress(OSError):  # A closed terminal also ends the input, which ends the program.
                while data:
                    data = data[os.write(1, data) :]

    def fileno(self) -> int:
        return 1

    def isatty(self) -> bool:
        return True
