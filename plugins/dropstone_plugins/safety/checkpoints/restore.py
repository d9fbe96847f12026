"""Make a plan's changes. Each file is replaced atomically, and the whole can be started again after a crash."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from stat import S_IMODE, S_IRWXU, S_ISLNK

from dropstone import DropstoneError
from dropstone_plugins.safety.checkpoints.entries import Change, Entry, is_file, is_folder, lstat, same
from dropstone_plugins.safety.checkpoints.objects import Objects
from dropstone_plugins.safety.checkpoints.plan import SCRATCH


def restore(changes: Sequence[Change], objects: Objects) -> None:
    """`changes` are sorted by path, so a folder comes before what it holds."""
    with _writable({os.path.dirname(it.path) for it in changes}):
        for change in reversed(changes):
            if change.before and (change.after is None or is_folder(change.before) != is_folder(change.after)):
                _remove(change, objects)
        for change in changes:
            if is_folder(change.after):
                _make_folder(change)
            elif change.after:
                _write(change, change.after, objects)
    for path, _, goal in reversed(changes):
        if goal and is_folder(goal):
            os.chmod(path, S_IMODE(goal.mode))


def clear_scratch(paths: Iterable[str]) -> None:
    """Remove what a restore of these paths was writing when it was cut short."""
    for folder in {os.path.dirname(path) for path in paths}:
        with suppress(OSError):
            os.unlink(f"{folder}/{SCRATCH}")


@contextmanager
def _writable(folders: set[str]) -> Iterator[None]:
    """A command can leave a folder read-only after changing what is in it."""
    locked = {it: os.stat(it) for it in folders if os.path.isdir(it) and not os.access(it, os.W_OK)}
    for folder, status in locked.items():
        with suppress(OSError):
            os.chmod(folder, status.st_mode | S_IRWXU)
    try:
        yield
    finally:
        for folder, status in locked.items():
            with suppress(OSError):
                if os.path.samestat(os.lstat(folder), status) and os.path.isdir(folder):
                    os.chmod(folder, S_IMODE(status.st_mode))


def _check(path: str, expected: Entry | None, objects: Objects) -> None:
    """The user may have saved the file since the plan was made."""
    status = lstat(path)
    if not (expected and status and expected.describes(status)) and not same(objects.observe(path), expected):
        raise DropstoneError(f"{path} changed meanwhile")


def _remove(change: Change, objects: Objects) -> None:
    if is_folder(change.before):
        os.rmdir(change.path)
    else:
        _check(change.path, change.before, objects)
        os.unlink(change.path)


def _make_folder(change: Change) -> None:
    assert change.after
    if not is_folder(change.before):
        os.mkdir(change.path, S_IMODE(change.after.mode) | S_IRWXU)


def _write(change: Change, goal: Entry, objects: Objects) -> None:
    path, now, content = change.path, None if is_folder(change.before) else change.before, objects.get(goal.digest)
    status = lstat(path) if is_file(now) and is_file(goal) else None
    if now and status and status.st_nlink > 1 and (status.st_ino == goal.inode or now.digest == goal.digest):
        _write_through_links(change, goal, objects)
        return
    scratch = f"{os.path.dirname(path)}/{SCRATCH}"
    try:
        if S_ISLNK(goal.mode):
            os.symlink(content, scratch)
        else:
            _create(scratch, content, goal.mode, status)
        _check(path, now, objects)
        os.replace(scratch, path)
    except Exception:
        clear_scratch([path])
        raise


def _create(path: str, content: bytes, mode: int, replaced: os.stat_result | None) -> None:
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(content)
        file.flush()
        if replaced:
            with suppress(PermissionError):
                os.fchown(file.fileno(), replaced.st_uid, replaced.st_gid)
        os.fchmod(file.fileno(), S_IMODE(mode))


def _write_through_links(change: Change, goal: Entry, objects: Objects) -> None:
    """It was changed in place, under all its names, and so it is restored."""
    if same(now := objects.observe(change.path), goal):  # Done already, under another name.
        return
    _check(change.path, change.before, objects)
    if now and now.digest != goal.digest:
        content = objects.get(goal.digest)
        os.chmod(change.path, S_IMODE(now.mode) | 0o200)
        with open(change.path, "wb") as file:
            file.write(content)
    os.chmod(change.path, S_IMODE(goal.mode))
