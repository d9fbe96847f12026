"""Keep a project's tree current, in memory and on disk, so that a command's changes can be told even after a crash."""

import fcntl
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from dropstone_plugins.common.watches import is_shared
from dropstone_plugins.safety.checkpoints import blame
from dropstone_plugins.safety.checkpoints.entries import Change
from dropstone_plugins.safety.checkpoints.objects import MIB, digest_of, replacing
from dropstone_plugins.safety.checkpoints.packs import Packs
from dropstone_plugins.safety.checkpoints.repository import Repository
from dropstone_plugins.safety.checkpoints.scan import Scan, Workspace

MOST_APPENDED = 4 * MIB


class Tracker:
    """`file` is the session's copy of the tree. After any failure, close the tracker and make another."""

    def __init__(self, space: Workspace, file: Path) -> None:
        self.space, self._path = space, str(file)
        self.short_of_room = False
        self.hidden: list[str] = []  # paths that have ceased to be covered, until someone takes note
        self._cache = space.objects.folder / "trees" / digest_of(os.fsencode(space.root))
        self._file: BinaryIO | None = None
        self._packs, self._local = Packs(space.git), not is_shared(space.root)
        self._written = 0
        self._touched: set[str] | None = None  # None when only a scan can tell
        self._rules_changed = False

    def survey(self, check: Callable[[], None]) -> None:
        """Look at every path, starting from what any earlier session knew."""
        tree, objects = self.space.tree, self.space.objects
        known = bool(tree.folders) or tree.read(str(self._cache))
        for path, folder in list(tree.folders.items()):
            if not all(objects.has(digest, size) for digest, size in folder.stored()):
                del tree.folders[path]
        self.space.watches.drain()
        self.space.scopes.refresh()
        scan = Scan(self.space, False, check)
        try:
            scan.everything()
        except BaseException:
            if not known or scan.updates is None:  # The next survey goes on from here.
                with suppress(OSError):
                    self._rewrite()
            raise
        self._touched, self._rules_changed = set(), False
        self._save(scan)

    def is_current(self) -> bool:
        """Whether nothing has happened since the last look. It takes microseconds."""
        touched = self.space.watches.drain()
        self._touched = None if touched is None or self._touched is None else self._touched | touched
        self.space.scopes.refresh()
        self._rules_changed |= self.space.scopes.versions() != self.space.tree.versions
        return self._touched == set() and not self._rules_changed

    def catch_up(self, check: Callable[[], None]) -> None:
        """Take in what happened between calls, which is the user's own work."""
        scan = self._look(Scan(self.space, False, check))
        if self._rules_changed:
            scan.everything(stamps=False)
            self._rules_changed = False
        self._save(scan)

    def hold_packs(self, commanding: bool) -> None:
        """Not on a network mount, where a folder cannot be removed while a file in it is open."""
        if not commanding:
            self._packs.release()
        elif self._local and (repository := self.space.scopes.repositories.get(self.space.root)):
            self._packs.hold(repository)

    def settle(self, started: float, keep: Callable[[list[Change]], None]) -> None:
        """Hand what a command changed to `keep`. Only then is the state before it forgotten."""
        scan = self._look(Scan(self.space, True, lambda: None))
        self._rules_changed |= scan.rules_changed
        keep(self._blamed(scan.changes, started))
        self._save(scan)

    def recover(self, started: float, ended: float) -> list[Change]:
        """What changed since the session's copy of the tree, during a command whose end was not recorded."""
        if not self.space.tree.read(self._path):
            return []
        scan = Scan(self.space, True, lambda: None)
        scan.everything()
        return list(blame.until(self._blamed(scan.changes, started), ended))

    def close(self) -> None:
        self.space.watches.close()
        self._packs.release()
        if self._file:
            with suppress(OSError):
                self._file.close()

    def _look(self, scan: Scan) -> Scan:
        self.is_current()
        touched, self._touched = self._touched, set()
        if touched is None:
            scan.everything()
        else:
            scan.paths(touched)
        return scan

    def _blamed(self, changes: list[Change], started: float) -> list[Change]:
        repository = self.space.scopes.repositories.get(self.space.root)
        lenders: list[Repository | Packs] = [repository, self._packs] if repository else [self._packs]
        changes = list(blame.without_arrivals(changes, started))
        changes = list(blame.with_old_content(changes, lenders, self.space.objects))
        return list(blame.without_successors(changes))

    def _save(self, scan: Scan) -> None:
        self.short_of_room |= scan.short_of_room
        self.hidden += scan.hidden
        if self._file is None or scan.updates is None or self._file.tell() > self._written + MOST_APPENDED:
            self._rewrite()
        elif scan.updates or scan.judged:
            self.space.tree.write_updates(self._file, scan.updates, scan.judged)

    def _rewrite(self) -> None:
        if self._file:
            self._file.close()
        with replacing(self._path) as temporary:
            self._file = open(temporary, "xb", 1 << 16)  # noqa: SIM115
            fcntl.flock(self._file, fcntl.LOCK_SH)  # Tells pruning that the tree is in use.
            self.space.tree.write(self._file)
        self._written = self._file.tell()
        with suppress(OSError):  # Without the cache, the next start is only slower.
            self._cache.parent.mkdir(0o700, exist_ok=True)
            self._cache.unlink(missing_ok=True)
            os.link(self._path, self._cache)
