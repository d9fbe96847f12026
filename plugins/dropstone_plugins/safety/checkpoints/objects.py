"""The content-addressed store that all sessions share. An object is named as git names a blob."""

import fcntl
import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from stat import S_ISDIR, S_ISLNK, S_ISREG

from dropstone import DropstoneError
from dropstone_plugins.safety.checkpoints.entries import (
    SPECIAL,
    TOO_LARGE,
    UNREADABLE,
    Entry,
    is_racy,
    lstat,
    unsaved,
)

FORMAT = "1"
MIB = 1 << 20
BLOCK = 4096
LARGEST_EDITED = 128 * MIB  # for a file that a tool names or that undo replaces
GROWTH_BEFORE_PRUNING = 256 * MIB


class MissingObject(DropstoneError):
    """The store no longer has these bytes."""


def digest_of(content: bytes) -> str:
    hasher = hashlib.sha1(b"blob %d\0" % len(content), usedforsecurity=False)
    hasher.update(content)
    return hasher.hexdigest()


@contextmanager
def replacing(path: str) -> Iterator[str]:
    """A temporary name that becomes `path` if the block succeeds."""
    temporary = f"{path}.{os.urandom(6).hex()}"
    try:
        yield temporary
        os.replace(temporary, path)
    except BaseException:
        with suppress(OSError):
            os.unlink(temporary)
        raise


class Objects:
    """Add objects, and write down what refers to them, inside `in_use`: pruning waits its turn."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.ledger = f"{folder}/growth"  # one byte for each block added since the last pruning; also the lock
        self.crowded = False
        self._blocks = 0

    @contextmanager
    def in_use(self) -> Iterator[None]:
        with open(self.ledger, "ab", buffering=0) as ledger:
            fcntl.flock(ledger, fcntl.LOCK_SH)
            yield
            if blocks := self._blocks:
                self._blocks = 0
                ledger.write(bytes(blocks))
                self.crowded = ledger.tell() * BLOCK > GROWTH_BEFORE_PRUNING

    def path(self, digest: str) -> str:
        return f"{self.folder}/objects/{digest[0]}/{digest}"

    def has(self, digest: str, size: int) -> bool:
        """The size is checked because a power cut can leave a new file empty."""
        status = lstat(self.path(digest))
        return status is not None and status.st_size == size

    def put(self, content: bytes) -> str:
        digest = digest_of(content)
        if not self.has(digest, len(content)):
            try:
                self._write(self.path(digest), content)
            except FileNotFoundError:
                os.makedirs(os.path.dirname(self.path(digest)), 0o700, exist_ok=True)
                self._write(self.path(digest), content)
        return digest

    def get(self, digest: str) -> bytes:
        with suppress(FileNotFoundError), open(self.path(digest), "rb", buffering=0) as file:
            if digest_of(content := file.readall()) == digest:
                return content
        raise MissingObject("its saved copy has been pruned or damaged")

    def make_durable(self, digest: str) -> None:
        with open(self.path(digest), "rb") as file:
            os.fsync(file.fileno())

    def observe(self, path: str, limit: int = LARGEST_EDITED) -> Entry | None:
        """What is at a path now, with its content saved."""
        try:
            status = lstat(path)
        except OSError:
            return Entry(0, lacking=UNREADABLE)
        return status and self.save(path, status, limit)

    def save(self, path: str, status: os.stat_result, limit: int) -> Entry:
        """An entry for a path whose status was just taken."""
        entry = unsaved(status)
        if S_ISDIR(entry.mode):
            return entry
        if not (S_ISREG(entry.mode) or S_ISLNK(entry.mode)):
            return entry._replace(lacking=SPECIAL)
        if entry.size > limit:
            return entry._replace(lacking=TOO_LARGE)
        racy = is_racy(status)
        try:
            content = os.readlink(os.fsencode(path)) if S_ISLNK(entry.mode) else _read(path)
        except OSError:
            return entry._replace(lacking=UNREADABLE)
        return Entry(entry.mode, entry.inode, len(content), entry.mtime, 0 if racy else entry.ctime, self.put(content))

    def _write(self, path: str, content: bytes) -> None:
        with replacing(path) as temporary, open(temporary, "xb", BLOCK, opener=_private) as file:
            file.write(content)
        self._blocks += len(content) // BLOCK + 1


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _read(path: str) -> bytes:
    # It may have become a link or a pipe since its status was taken.
    with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb", buffering=0) as file:
        return file.readall() or b""
