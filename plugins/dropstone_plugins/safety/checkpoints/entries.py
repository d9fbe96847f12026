"""What is known of a path at one moment, and how that differs at another."""

import os
import time
from operator import attrgetter
from stat import S_IFDIR, S_IFMT, S_ISDIR, S_ISREG
from typing import NamedTuple

stamp = attrgetter("st_mode", "st_ino", "st_size", "st_mtime", "st_ctime")

# Why the store does not hold an entry's content. All but the first are shown to the user.
IN_GIT = "in git"
IGNORED = "ignored"
TOO_LARGE = "too large"
NO_ROOM = "too much to copy"
UNREADABLE = "unreadable"
SPECIAL = "not a regular file"
GONE_FROM_GIT = "its old content was removed from git"
MOVED_IN = "moved here from a place that is not covered"
MADE_FROM_LOST = "may be all that is left of a removed file that was not covered"
AFTER_CRASH = "changed after the command's record was cut short"


class Entry(NamedTuple):
    """A file, link or folder. With a `lacking` reason it is known to exist, and no more."""

    mode: int
    inode: int = 0
    size: int = 0
    mtime: float = 0
    ctime: float = 0  # 0 when a later write might leave the timestamps as they are
    digest: str = ""
    lacking: str = ""

    @property
    def covered(self) -> bool:
        return self.lacking in ("", IN_GIT)

    def describes(self, status: os.stat_result) -> bool:
        return self[:5] == stamp(status)


class Change(NamedTuple):
    """None means that the path was seen not to exist, never that nothing is known."""

    path: str
    before: Entry | None
    after: Entry | None

    @property
    def lacking(self) -> str:
        """Why this cannot be undone, if it cannot."""
        return next((it.lacking for it in (self.before, self.after) if it and not it.covered), "")

    def inverse(self) -> "Change":
        return Change(self.path, self.after, self.before)


NEW_FOLDER = Entry(S_IFDIR | 0o755)


def unsaved(status: os.stat_result, lacking: str = "") -> Entry:
    return Entry._make((*stamp(status), "", lacking))


def same(one: Entry | None, other: Entry | None) -> bool:
    if one is None or other is None:
        return one is other
    if one.mode != other.mode or S_ISDIR(one.mode):
        return one.mode == other.mode
    return one.digest == other.digest if one.digest and other.digest else one[:4] == other[:4]


def kind(entry: Entry | None) -> int:
    return S_IFMT(entry.mode) if entry else 0


def is_folder(entry: Entry | None) -> bool:
    return entry is not None and S_ISDIR(entry.mode)


def is_file(entry: Entry | None) -> bool:
    return entry is not None and S_ISREG(entry.mode)


def clock_tick(timestamp: float) -> float:
    """How far a file system's clock may lag. Some count whole seconds, or pairs of them."""
    return 2.0 if timestamp.is_integer() else 0.02


def is_racy(status: os.stat_result) -> bool:
    """Whether a write now could get the same timestamps as the last one."""
    return abs(time.time() - status.st_ctime) < clock_tick(status.st_ctime)


def lstat(path: str) -> os.stat_result | None:
    try:
        return os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
