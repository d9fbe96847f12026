"""Linux tells which paths were touched, so that a step need not look at the others."""

import ctypes
import errno
import os
import struct
import sys
import threading
from pathlib import Path

MODIFY, ATTRIB, CLOSE_WRITE, MOVED_FROM, MOVED_TO, CREATE, DELETE = 0x2, 0x4, 0x8, 0x40, 0x80, 0x100, 0x200
DELETE_SELF, MOVE_SELF, UNMOUNT, OVERFLOW, REMOVED = 0x400, 0x800, 0x2000, 0x4000, 0x8000
ONLY_FOLDER, NO_FOLLOW, NOT_UNLINKED = 0x1000000, 0x2000000, 0x4000000
CHANGES = MODIFY | ATTRIB | CLOSE_WRITE | MOVED_FROM | MOVED_TO | CREATE | DELETE | DELETE_SELF | MOVE_SELF
EVENT = struct.Struct("iIII")
MOUNTS = "/proc/self/mounts"
# Others write to these behind this kernel's back.
SHARED_FILE_SYSTEMS = ("nfs", "cifs", "smb", "9p", "fuse", "virtiofs", "vboxsf", "ceph", "lustre", "drvfs")


class Watches:
    """inotify, called directly: its wrappers start `ldconfig` to find libc, which costs more than a small scan."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._folders: dict[int, str] = {}
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._queue = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC) if can_watch(root) else -1
        self._root_watch = -1

    def add(self, folder: str) -> None:
        """Call it before listing the folder. When the system has no more watches to give, none is used."""
        if self._queue < 0:
            return
        mask = CHANGES | ONLY_FOLDER | NO_FOLLOW | NOT_UNLINKED
        watch = self._libc.inotify_add_watch(self._queue, os.fsencode(folder), mask)
        if folder == self._root:
            self._root_watch = watch
        if watch >= 0:
            self._folders[watch] = folder
        elif ctypes.get_errno() in (errno.ENOSPC, errno.ENOMEM):
            self.close()

    def drain(self) -> set[str] | None:
        """The paths touched since the last time; None if only a scan can tell."""
        if self._queue < 0:
            return None
        touched: set[str] = set()
        while events := self._read():
            self._parse(events, touched)
        return touched if self._root_watch >= 0 else None

    def close(self) -> None:
        if self._queue >= 0:  # The kernel takes tens of milliseconds over it, which nobody needs to wait for.
            threading.Thread(target=os.close, args=(self._queue,), daemon=True).start()
        self._queue = -1

    def _read(self) -> bytes:
        try:
            return os.read(self._queue, 1 << 16)
        except BlockingIOError:
            return b""

    def _parse(self, events: bytes, touched: set[str]) -> None:
        end = 0
        while end < len(events):
            watch, mask, _, length = EVENT.unpack_from(events, end)
            end += EVENT.size + length
            if mask & (OVERFLOW | UNMOUNT) or (watch == self._root_watch and mask & (DELETE_SELF | MOVE_SELF)):
                self._root_watch = -1
            elif mask & REMOVED:
                self._folders.pop(watch, None)
            elif length and watch in self._folders:
                name = events[end - length : end].rstrip(b"\0")
                touched.add(f"{self._folders[watch]}/{os.fsdecode(name)}")


def can_watch(root: str) -> bool:
    return sys.platform == "linux" and os.path.exists(MOUNTS) and not is_shared(root)


def is_shared(root: str) -> bool:
    """Whether any of a folder is known to lie on a network or FUSE mount."""
    if not os.path.exists(MOUNTS):
        return False
    mounts = [line.split(" ") for line in os.fsdecode(Path(MOUNTS).read_bytes()).split("\n") if line]
    kinds = {mount[1].replace("\\040", " ").rstrip("/") + "/": mount[2] for mount in mounts}
    home = max((point for point in kinds if f"{root}/".startswith(point)), key=len, default="")
    involved = [kind for point, kind in kinds.items() if point == home or point.startswith(f"{root}/")]
    return any(kind.startswith(SHARED_FILE_SYSTEMS) for kind in involved)
