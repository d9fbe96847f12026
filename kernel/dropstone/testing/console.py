"""The real program in a pseudo-terminal."""

import fcntl
import os
import select
import signal
import struct
import subprocess
import termios
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from dropstone.testing.project import Project

PATIENCE_SECONDS = 60


class Console:
    """Starts `dropstone WORDS` in a project. `output` is all that it has written, escape sequences included."""

    def __init__(self, project: Project, *words: str, columns: int = 100, rows: int = 30) -> None:
        self.output = b""
        self.descriptor, child_end = os.openpty()
        fcntl.ioctl(self.descriptor, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
        self.process = subprocess.Popen(
            [*project.program, *words],
            cwd=project.path,
            env=project.env,
            pass_fds=[child_end],
            preexec_fn=lambda: _log_in(child_end),  # noqa: PLW1509 - the only way to give it a terminal
        )
        os.close(child_end)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        with suppress(OSError):  # A test may have hung up already.
            os.close(self.descriptor)

    def type(self, keys: str) -> None:
        os.write(self.descriptor, keys.encode())

    def received(self, data: bytes) -> None:
        """Called with each piece of output. Override it to emulate a screen."""
        self.output += data

    def until(self, condition: Callable[[], object], seconds: float = PATIENCE_SECONDS) -> None:
        """Read output until `condition()` holds."""
        deadline = time.monotonic() + seconds
        while not condition():
            if time.monotonic() > deadline:
                raise AssertionError(f"Timed out. The output ends: {self.output[-2000:]!r}")
            if select.select([self.descriptor], [], [], 0.02)[0]:
                with suppress(OSError):  # Linux reports the end of output as an error.
                    self.received(os.read(self.descriptor, 65536))

    def wait_for(self, text: str) -> None:
        self.until(lambda: text.encode() in self.output)

    def exit_status(self) -> int:
        self.until(lambda: self.process.poll() is not None)
        return self.process.returncode


def _log_in(terminal: int) -> None:
    os.login_tty(terminal)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)  # The tests themselves may be running under nohup.
