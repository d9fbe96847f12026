"""Keep the store under its cap: the newest checkpoints stay, and bytes that nothing refers to go."""

import fcntl
import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from dropstone import DropstoneError
from dropstone_plugins.safety.checkpoints.journal import Journal
from dropstone_plugins.safety.checkpoints.ledger import JOURNAL, MARKER, TREE
from dropstone_plugins.safety.checkpoints.marker import read_marker
from dropstone_plugins.safety.checkpoints.objects import BLOCK, MIB, Objects
from dropstone_plugins.safety.checkpoints.tree import Tree

CAP = 2048 * MIB
DAY = 24 * 3600
KEPT_FOR = 30 * DAY
IN_USE = float("inf")

Claim = tuple[float, set[str]]  # when it was made, and the digests that it needs


def prune(objects: Objects, data_dir: Path, check: Callable[[], None]) -> None:
    """Once a day, and whenever the store has grown much. If another Dropstone is adding to it, some other time."""
    pruned = objects.folder / "pruned"
    with suppress(FileExistsError):
        pruned.touch(exist_ok=False)
    if not objects.crowded and time.time() - pruned.stat().st_mtime < DAY:
        return
    with suppress(BlockingIOError), open(objects.ledger, "ab") as ledger:
        fcntl.flock(ledger, fcntl.LOCK_EX | fcntl.LOCK_NB)
        claims = list(_cache_claims(objects.folder / "trees"))
        for folder in data_dir.glob("sessions/*/checkpoints"):
            check()
            with suppress(DropstoneError, FileNotFoundError):
                claims += _session_claims(folder)
        _sweep(objects.folder / "objects", claims, check)
        ledger.truncate(0)
        pruned.touch()
        objects.crowded = False


def _sweep(folder: Path, claims: list[Claim], check: Callable[[], None]) -> None:
    sizes = {it.name: it.stat().st_size + BLOCK for part in folder.glob("*") for it in os.scandir(part)}
    room = CAP
    for made, digests in sorted(claims, key=lambda claim: claim[0], reverse=True):
        needed = sum(sizes.get(digest, 0) for digest in digests)
        if made == IN_USE or (needed <= room and not _expired(made)):
            room -= needed
            for digest in digests:
                sizes.pop(digest, None)
    for name in sizes:
        check()
        os.unlink(f"{folder}/{name[0]}/{name}")


def _expired(made: float) -> bool:
    return time.time() - made > KEPT_FOR


def _cache_claims(folder: Path) -> Iterator[Claim]:
    """A project's last tree only saves time, so it comes after every checkpoint."""
    for path in folder.glob("*"):
        if _expired(path.stat().st_mtime):
            path.unlink()
        else:
            yield time.time() - KEPT_FOR + DAY, _stored(path)


def _session_claims(folder: Path) -> Iterator[Claim]:
    running = read_marker(folder / MARKER)
    if running and not _expired((folder / MARKER).stat().st_mtime):
        yield IN_USE, _stored(folder / TREE) | {it.digest for it in running.named.values() if it}
    elif _is_open(folder / TREE):
        yield IN_USE, _stored(folder / TREE)
    else:
        (folder / TREE).unlink(missing_ok=True)
    if _expired((folder / JOURNAL).stat().st_mtime):
        (folder / JOURNAL).unlink()
    cycles = Journal(folder / JOURNAL).read()
    yield from ((cycle.time, cycle.digests()) for cycle in (*cycles.done, *cycles.undone))


def _stored(path: Path) -> set[str]:
    tree = Tree()
    tree.read(str(path))
    return tree.stored()


def _is_open(path: Path) -> bool:
    with suppress(FileNotFoundError), open(path, "rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False
