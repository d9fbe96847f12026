"""Save a set of changes: all of them, or none."""

import os
import shutil
import stat
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from dropstone_plugins.common.files import StagedFile, replace_file, spare_name


class Change(NamedTuple):
    """`before` is None for a new file and `after` for a deleted one. A moved file comes from `source`."""

    path: Path
    before: bytes | None
    after: bytes | None
    source: Path | None = None
    executable: bool | None = None


def save(changes: Sequence[Change]) -> None:
    """Each step notes how to take it back. No content is replaced until all of it is on the disk."""
    with ExitStack() as rollback:
        set_aside = _rearrange(changes, rollback)
        staged = [(it, _stage(it, rollback)) for it in changes if it.after is not None and it.after != it.before]
        for change, file in staged:
            file.commit()
            rollback.callback(_restore, change)
        for change in changes:
            if change.executable is not None:
                _set_executable(change.path, change.executable, rollback)
        rollback.pop_all()
    for path in set_aside:
        path.unlink()


def _rearrange(changes: Sequence[Change], rollback: ExitStack) -> list[Path]:
    """Do the moves, and return the files to delete. All leave their names first, so that two can swap."""
    leaving = [(it, spare_name(it.source or it.path)) for it in changes if it.source or it.after is None]
    for change, spare in leaving:
        _move(change.source or change.path, spare, rollback)
    for change, spare in leaving:
        if change.source:
            _make_folders(change.path, rollback)
            _move(spare, change.path, rollback)
    return [spare for change, spare in leaving if not change.source]


def _move(source: Path, destination: Path, rollback: ExitStack) -> None:
    if os.path.lexists(destination):
        raise FileExistsError(f"{destination} is in the way")
    if source.parent.stat().st_dev == destination.parent.stat().st_dev:
        source.rename(destination)
    else:
        shutil.move(source, destination)
    rollback.callback(shutil.move, destination, source)


def _stage(change: Change, rollback: ExitStack) -> StagedFile:
    _make_folders(change.path, rollback)
    file = StagedFile(change.path, change.after or b"")
    rollback.callback(file.discard)
    return file


def _make_folders(path: Path, rollback: ExitStack) -> None:
    for folder in reversed(Path(os.path.realpath(path)).parents):
        if not folder.exists():
            folder.mkdir()
            rollback.callback(_remove_if_empty, folder)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _restore(change: Change) -> None:
    if change.before is None:
        change.path.unlink()
    else:
        replace_file(change.path, change.before)


def _set_executable(path: Path, executable: bool, rollback: ExitStack) -> None:
    mode = stat.S_IMODE(path.stat().st_mode)
    path.chmod(mode | (mode & 0o444) >> 2 if executable else mode & ~0o111)
    rollback.callback(path.chmod, mode)
