"""Make a plan's changes. Each file is replaced atomically, and the whole can be started again after a crash."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from stat import S_IFLNK, S_IMODE, S_IRWXU, S_ISLNK

from dropstone import DropstoneError
from dropstone_plugins.common.files import replace_file
from dropstone_plugins.safety.checkpoints.entries import Change, Entry, is_folder, kind, lstat, same
from dropstone_plugins.safety.checkpoints.objects import Objects

DRAFTS = ".dropstone-????????????.tmp"  # as `replace_file` names them
MOST_SYNCED = 100  # Waiting for the disk after each of thousands of files would take minutes.


def restore(changes: Sequence[Change], objects: Objects) -> None:
    """`changes` are sorted by path, so a folder comes before what it holds."""
    with _writable({os.path.dirname(it.path) for it in changes}):
        for change in reversed(changes):
            if change.before and not _keeps_its_place(change):
                _remove(change, objects)
        for change in changes:
            if is_folder(change.after):
                _make_folder(change)
            elif change.after:
                _write(change, change.after, objects, sync=len(changes) <= MOST_SYNCED)
    for path, _, goal in reversed(changes):
        if goal and is_folder(goal):
            os.chmod(path, S_IMODE(goal.mode))


def clear_drafts(paths: Iterable[str]) -> None:
    """Remove what a restore of these paths was about to move into place when it was cut short."""
    for folder in {os.path.dirname(path) for path in paths}:
        for draft in Path(folder).glob(DRAFTS):
            draft.unlink()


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


def _write(change: Change, goal: Entry, objects: Objects, sync: bool) -> None:
    path, now = Path(change.path), change.before if _keeps_its_place(change) else None
    if now and (links := path.lstat()).st_nlink > 1:
        if same(objects.observe(change.path), goal):  # Restored already, under another of its names.
            return
        if links.st_ino != goal.inode:  # It was not changed in place, so its other names must stay as they are.
            _remove(change, objects)
            now = None
    content = objects.get(goal.digest)
    _check(change.path, now, objects)
    if S_ISLNK(goal.mode):
        os.symlink(content, path)
    elif now and now.digest == goal.digest:
        path.chmod(S_IMODE(goal.mode))
    else:
        replace_file(path, content, S_IMODE(goal.mode), sync)


def _keeps_its_place(change: Change) -> bool:
    """A file that stays a file, or a folder a folder. Anything else is removed to make way."""
    return kind(change.before) == kind(change.after) != S_IFLNK
