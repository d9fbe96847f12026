"""A note of the calls that are running, for whoever opens the session after a crash."""

import fcntl
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from dropstone import DropstoneError
from dropstone_plugins.safety.checkpoints.entries import Entry
from dropstone_plugins.safety.checkpoints.journal import decode_entry, parse_record
from dropstone_plugins.safety.checkpoints.objects import FORMAT

HEARTBEAT_SECONDS = 0.1


class Running(NamedTuple):
    """`started` is the cycle's. `root` is set while a command runs in a project. `named` is what tools named."""

    cycle: str
    started: float
    command: bool
    root: str
    named: dict[str, Entry | None]


def read_marker(path: Path) -> Running | None:
    with suppress(FileNotFoundError), open(path, "rb") as file:
        if record := parse_record(file.readline()):
            running = Running(*record["running"])
            return running._replace(named={path: decode_entry(it) for path, it in record["running"][-1].items()})
    return None


class Marker:
    """Only the file's first line counts, so setting and clearing it are one write each, and need no new space."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self.close()
            raise DropstoneError("This session is open in another Dropstone. Use it there, or close it.") from None

    def set(self, running: Running) -> None:
        line, written = json.dumps({"format": FORMAT, "running": running}).encode() + b"\n", 0
        while written < len(line):
            written += os.pwrite(self._file, line[written:], written)

    def clear(self) -> None:
        os.pwrite(self._file, b"\n", 0)

    def beat(self) -> None:
        with suppress(OSError):
            os.utime(self._file)

    def last_alive(self) -> float:
        """The latest time at which the program that set the marker can have been running."""
        return os.fstat(self._file).st_mtime + 2 * HEARTBEAT_SECONDS

    def close(self) -> None:
        os.close(self._file)
