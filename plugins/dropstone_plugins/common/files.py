"""Replace a file so that a crash or a full disk leaves either the old content or the new."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


def replace_file(path: Path, data: bytes, mode: int | None = None, sync: bool = True) -> None:
    """Create or replace a file, with its folders. Links, owner and attributes stay; so does the mode, unless given.

    `sync` waits for the disk, so that the content outlives a power cut too.
    """
    staged = StagedFile(path, data, mode, sync)
    try:
        staged.commit()
    finally:
        staged.discard()


def spare_name(path: Path) -> Path:
    """An unused name in the same folder."""
    return path.with_name(f".dropstone-{os.urandom(6).hex()}.tmp")


class StagedFile:
    """New content that waits beside its file. Staging does the part that can fail; always `discard` in the end."""

    def __init__(self, path: Path, data: bytes, mode: int | None = None, sync: bool = True) -> None:
        self._target, self._data, self._mode = Path(os.path.realpath(path)), data, mode
        self._draft = spare_name(self._target)
        self._old = _regular_status(self._target)
        self._in_place = self._old is not None and self._old.st_nlink > 1  # A rename would part it from its twins.
        try:
            if not self._in_place:
                self._write_draft(sync)
        except OSError as error:
            self.discard()
            raise OSError(error.errno, error.strerror, str(path)) from error

    def commit(self) -> None:
        if self._in_place:
            self._overwrite()
        else:
            os.replace(self._draft, self._target)

    def discard(self) -> None:
        with suppress(OSError):
            self._draft.unlink()

    def _write_draft(self, sync: bool) -> None:
        self._target.parent.mkdir(parents=True, exist_ok=True)
        mode = stat.S_IMODE(self._old.st_mode) if self._old and self._mode is None else self._mode
        with _new_file(self._draft, 0o666 if mode is None else 0o600) as file:
            file.write(self._data)
            file.flush()
            if sync:
                os.fsync(file.fileno())
        if self._old:
            _copy_ownership(self._target, self._old, self._draft)
        if mode is not None:
            self._draft.chmod(mode)

    def _overwrite(self) -> None:
        with open(self._target, "r+b", buffering=0) as file:
            size, data = os.fstat(file.fileno()).st_size, memoryview(self._data)
            try:  # Growing comes first: a full disk then stops the write before an old byte is gone.
                _write_at(file.fileno(), data[size:], size)
            except OSError:
                file.truncate(size)
                raise
            _write_at(file.fileno(), data[:size], 0)
            file.truncate(len(data))
        if self._mode is not None:
            self._target.chmod(self._mode)


@contextmanager
def _new_file(path: Path, mode: int) -> Iterator[BinaryIO]:
    """Where the system can, the file gets its name only once it is whole: a kill then leaves no half behind."""
    nameless = None
    if hasattr(os, "O_TMPFILE") and os.path.isdir("/proc/self/fd"):
        with suppress(OSError):
            nameless = os.open(path.parent, os.O_WRONLY | os.O_TMPFILE, mode)
    with open(nameless or os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
        yield file
        if nameless:  # `src_dir_fd` is ignored, but makes Python call linkat, which follows the link.
            os.link(f"/proc/self/fd/{nameless}", path, src_dir_fd=nameless)


def _regular_status(path: Path) -> os.stat_result | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "Not a regular file", str(path))
    return status


def _write_at(descriptor: int, data: memoryview, offset: int) -> None:
    while data:
        written = os.pwrite(descriptor, data, offset)
        data, offset = data[written:], offset + written


def _copy_ownership(source: Path, status: os.stat_result, copy: Path) -> None:
    """Group, owner and extended attributes (access lists among them), as far as this user may set them."""
    with suppress(OSError):
        os.chown(copy, -1, status.st_gid)
        os.chown(copy, status.st_uid, -1)
    if hasattr(os, "listxattr"):
        with suppress(OSError):
            for name in os.listxattr(source):
                os.setxattr(copy, name, os.getxattr(source, name))
