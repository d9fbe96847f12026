"""When a file was made, which tells one that was moved from one that was copied with its old dates."""

import ctypes
import os
import struct
import sys
from functools import cache

AT_FDCWD, AT_SYMLINK_NOFOLLOW, STATX_BTIME = -100, 0x100, 0x800
STATX = struct.Struct("=I76xqI164x")  # which fields were filled in, and the birth time


def birth_time(path: str, status: os.stat_result) -> float:
    """0 where the system does not say."""
    if sys.platform != "linux":
        return getattr(status, "st_birthtime", 0)
    statx, answer = getattr(_libc(), "statx", None), ctypes.create_string_buffer(STATX.size)
    if statx is None or statx(AT_FDCWD, os.fsencode(path), AT_SYMLINK_NOFOLLOW, STATX_BTIME, answer):
        return 0
    filled, seconds, nanoseconds = STATX.unpack(answer.raw)
    return float(seconds + nanoseconds / 1e9) if filled & STATX_BTIME else 0


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None)
