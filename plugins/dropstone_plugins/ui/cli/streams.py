"""Standard streams that are closed, full, or in an encoding that lacks some characters."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def forgiving_streams() -> Iterator[None]:
    """What a stream refused is dropped at the end. Python would try it again at exit, complain and exit with 120."""
    streams = [it for it in (sys.stdout, sys.stderr) if isinstance(it, io.TextIOWrapper)]
    for stream in streams:
        stream.reconfigure(errors="backslashreplace")
    try:
        yield
    finally:
        for stream in streams:
            try:
                stream.flush()
            except OSError:
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
