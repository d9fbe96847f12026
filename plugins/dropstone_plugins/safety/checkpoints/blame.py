"""Of the differences that a scan found after a command, which ones undo may take back."""

import os
from collections.abc import Iterable, Iterator

from dropstone_plugins.safety.checkpoints import entries
from dropstone_plugins.safety.checkpoints.births import birth_time
from dropstone_plugins.safety.checkpoints.entries import Change, Entry, clock_tick, is_file, is_folder, lstat
from dropstone_plugins.safety.checkpoints.objects import Objects
from dropstone_plugins.safety.checkpoints.packs import Packs
from dropstone_plugins.safety.checkpoints.repository import Repository


def without_arrivals(changes: list[Change], started: float) -> Iterator[Change]:
    """What only moved or came into sight was not created: removing it could remove the one copy."""
    uncopied = {_identity(old) for _, old, _ in changes if old and is_file(old) and not old.covered}
    unveiled: set[str] = set()
    for path, before, after in sorted(changes, key=lambda it: it.path):
        if path.rpartition("/")[0] in unveiled:
            unveiled.add(path)
            continue
        if before and not before.covered and (is_folder(before) or not before.mode):
            unveiled.add(path)
        is_new = after and after.digest and not (before and before.inode == after.inode)
        if after and is_new and (_identity(after) in uncopied or _predates(path, started, by_date=not before)):
            yield Change(path, before, after._replace(lacking=entries.MOVED_IN))
        else:
            yield Change(path, before, after)


def without_successors(changes: list[Change]) -> Iterator[Change]:
    """After `gzip huge`, undo cannot bring `huge` back, so `huge.gz` must stay. Only their names connect the two."""
    lost = lost_stems(changes)
    for path, before, after in changes:
        if lost and not before and after and after.digest and after.covered and stem(path) in lost:
            yield Change(path, None, after._replace(lacking=entries.MADE_FROM_LOST))
        else:
            yield Change(path, before, after)


def lost_stems(changes: list[Change]) -> set[str]:
    """Of the removed paths that cannot come back, and of the folders that went with them."""
    removed = {path for path, _, after in changes if after is None}
    lost = set()
    for path, before, _ in changes:
        if before and not before.covered:
            place = path
            while place in removed:  # An archive is named after the folder.
                lost.add(stem(place))
                place = os.path.dirname(place)
    return lost


def stem(path: str) -> str:
    dot = path.find(".", path.rfind("/") + 2)
    return path if dot < 0 else path[:dot]


def _identity(entry: Entry) -> tuple[int, int, float]:
    return entry.inode, entry.size, entry.mtime


def _predates(path: str, started: float, by_date: bool) -> bool:
    """Whether the file was somewhere else before the cycle started, and this is its only name."""
    if (status := lstat(path)) is None or status.st_nlink > 1:
        return False
    made = birth_time(path, status) or (status.st_mtime if by_date else started)
    return made < started - clock_tick(made)


def until(changes: list[Change], ended: float) -> Iterator[Change]:
    """After a crash, a file written later than `ended` may be the user's work."""
    for change in changes:
        status = lstat(change.path) if change.after and change.after.digest else None
        if change.after and status and status.st_ctime > ended:
            yield change._replace(after=change.after._replace(lacking=entries.AFTER_CRASH))
        else:
            yield change


def with_old_content(
    changes: list[Change], lenders: Iterable[Repository | Packs], objects: Objects
) -> Iterator[Change]:
    """Copy what was borrowed from git now, so that undo never depends on what becomes of the repository."""
    borrowed = [it.before for it in changes if it.before and it.before.lacking == entries.IN_GIT]
    for lender in lenders:
        if wanted := {it.digest for it in borrowed if not objects.has(it.digest, it.size)}:
            for content in lender.contents(wanted):
                objects.put(content)
    for change in changes:
        if (old := change.before) and old.lacking == entries.IN_GIT:
            lacking = "" if objects.has(old.digest, old.size) else entries.GONE_FROM_GIT
            yield change._replace(before=old._replace(lacking=lacking))
        else:
            yield change
