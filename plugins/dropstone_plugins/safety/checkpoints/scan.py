"""One look at the disk, which brings the tree up to date."""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import lru_cache
from stat import S_IFMT, S_ISDIR

from dropstone import Process
from dropstone_plugins.common.watches import Watches
from dropstone_plugins.safety.checkpoints import entries
from dropstone_plugins.safety.checkpoints.comparer import Comparer
from dropstone_plugins.safety.checkpoints.entries import (
    Change,
    Entry,
    is_folder,
    is_racy,
    kind,
    lstat,
    same,
    stamp,
    unsaved,
)
from dropstone_plugins.safety.checkpoints.objects import BLOCK, LARGEST_EDITED, MIB, Objects
from dropstone_plugins.safety.checkpoints.scopes import RULE_NAMES, Scope, Scopes
from dropstone_plugins.safety.checkpoints.tree import Folder, Tree

LARGEST_SCANNED = 20 * MIB
COPIED_AT_ONCE = 512 * MIB
COPIED_BEFORE_BORROWING = 64 * MIB  # Past this, all that git holds is borrowed, whether it `lends` it or not.
MOST_FOLDERS = 100_000
MOST_UPDATES = 5_000


class Workspace:
    """A project as the scans see it. `own` is Dropstone's data folder, which may lie inside."""

    def __init__(self, root: str, own: str, objects: Objects, git: Process) -> None:
        self.root, self.own, self.objects, self.git = root, own, objects, git
        self.tree, self.scopes, self.watches = Tree(), Scopes(git), Watches(root)


class Scan:
    """With `blame`, it collects `changes`, and a path stays covered or ignored whatever has become of the rules.

    Without, it takes things as they are and applies the present rules. `check` raises to stop it.
    """

    def __init__(self, space: Workspace, blame: bool, check: Callable[[], None]) -> None:
        self.changes: list[Change] = []
        self.updates: list[tuple[str, Entry | None]] | None = []  # None when there are too many to list
        self.judged: set[str] = set()  # folders whose `rules` or `index` it set
        self.hidden: list[str] = []  # paths that were covered and no longer are, by no command's doing
        self.rules_changed = self.short_of_room = False
        self._space, self._tree, self._blame, self._check = space, space.tree, blame, check
        self._tracked = lru_cache(16)(Scope.tracked)
        self._comparer = Comparer(space.git.env)
        self._copied = 0
        self._linked = self._borrowing = False

    def everything(self, stamps: bool = True) -> None:
        """Without `stamps`, only the folders whose rules or tracked files have changed are looked at."""
        with self._borrowing_from_git():
            self._walk(self._space.root, stamps)
        if not self._blame:
            self._tree.versions = self._space.scopes.versions()
            for unreached in self._tree.folders.keys() - self._space.scopes.keys():
                del self._tree.folders[unreached]

    def paths(self, touched: Collection[str]) -> None:
        ruled = {folder for folder, _, name in (it.rpartition("/") for it in touched) if name in RULE_NAMES}
        walked: set[str] = set()
        for path in sorted({*touched, *ruled}):  # Parents come first.
            parent = path.rpartition("/")[0]
            if path == self._space.root or (parent not in walked and self._touch(path)):
                walked |= self._walk(path)
        if self._linked:  # A file's other names change with it, and no event says so.
            self._walk(self._space.root)

    @contextmanager
    def _borrowing_from_git(self) -> Iterator[None]:
        """Tracked files are taken to equal their blobs while they are compared; those that do not are then copied.

        Only the bytes can tell: git calls a file clean though a filter that has since been removed altered its blob.
        """
        self._borrowing, self._comparer = not self._blame, Comparer(self._space.git.env)
        try:
            with self._comparer:
                yield
                self._comparer.finish()
            self._borrowing = False
            for path in self._comparer.unproven():
                self._check()
                self._touch(path)
        except BaseException:  # What is left of the tree may be kept for the next scan.
            for path in self._comparer.unproven():
                self._tree.folders.pop(path.rpartition("/")[0], None)
            raise

    def _touch(self, path: str) -> bool:
        """Look at one path. True if it is a folder to go into."""
        parent, _, name = path.rpartition("/")
        if parent not in self._tree.folders or (scope := self._space.scopes.get(parent)) is None:
            return False
        self._update(self._tree.folders[parent], scope, name, touched=True)
        return path in self._tree.folders

    def _walk(self, top: str, stamps: bool = True) -> set[str]:
        walked, waiting = set(), [top]
        while waiting:
            self._check()
            walked.add(path := waiting.pop())
            waiting += [f"{path}/{name}" for name in self._visit(path, stamps).subfolders()]
        return walked

    def _visit(self, path: str, stamps: bool) -> Folder:
        space = self._space
        folder = self._tree.folders.get(path) or self._tree.folders.setdefault(path, Folder())
        names = folder.names()
        stamps = stamps or path not in space.scopes
        if stamps:
            space.watches.add(path)
        untouched = not stamps or folder.untouched(path, names)
        listed, present = (folder.listed, names) if untouched else _listing(path, names)
        scope = space.scopes.enter(path, present)
        if not names and not self._borrowing:  # All in a new folder is judged now, and needs no look at the index.
            folder.rules, folder.index = scope.key, 0
            self.judged.add(path)
        basis = scope.key, self._index_checksum(scope, folder)
        outdated = (folder.rules, folder.index) != basis
        if not untouched or (outdated and not self._blame):
            folder.listed = None
            self._update_all(folder, scope, present, rejudge=outdated and not self._blame)
            folder.listed = listed
        if outdated:
            folder.rules, folder.index = (0, 0) if self._blame else basis
            self.judged.add(path)
            self.rules_changed |= self._blame
        return folder

    def _index_checksum(self, scope: Scope, folder: Folder) -> int:
        repository = scope.repository
        if repository is None:
            return 0
        if self._blame or (folder.rules and self._tree.versions.get(repository.folder) == repository.version):
            return folder.index
        return repository.checksum(scope.folder)

    def _update_all(self, folder: Folder, scope: Scope, present: list[str], rejudge: bool) -> None:
        # By the listing, because where case is ignored a file answers to its old spelling too.
        for name in folder.entries.keys() - present:
            self._record(folder, f"{scope.folder}/{name}", folder.entries[name], None)
        for name in sorted(present):
            self._check()
            self._update(folder, scope, name, rejudge)

    def _update(self, folder: Folder, scope: Scope, name: str, rejudge: bool = False, touched: bool = False) -> None:
        path, old = f"{scope.folder}/{name}", folder.entries.get(name)
        try:
            status = lstat(path)
        except OSError:  # Nothing can be said of it, least of all that it is gone.
            self._record(folder, path, old, Entry(0, lacking=entries.UNREADABLE))
            return
        if status is None:
            self._record(folder, path, old, None)
            return
        self._linked |= touched and status.st_nlink > 1 and not S_ISDIR(status.st_mode)
        if old and not rejudge and kind(old) == S_IFMT(status.st_mode):
            ignored = old.lacking == entries.IGNORED
        elif rejudge and name in self._tracked(scope):  # Quicker than the rules, where the index is listed anyway.
            ignored = path == self._space.own
        else:
            ignored = self._is_ignored(scope, name, status)
        if ignored:
            self._record(folder, path, old, unsaved(status, entries.IGNORED))
        elif not old or not _still_good(old, status, touched) or (rejudge and self._unbacked(scope, name, old)):
            self._record(folder, path, old, self._save(path, status, old, self._in_git(scope, name, old, rejudge)))

    def _is_ignored(self, scope: Scope, name: str, status: os.stat_result) -> bool:
        if name == ".git" or (path := f"{scope.folder}/{name}") == self._space.own:
            return True
        return scope.ignores(path, S_ISDIR(status.st_mode)) and name not in self._tracked(scope)

    def _unbacked(self, scope: Scope, name: str, old: Entry) -> bool:
        """Git is free to drop a blob that its index no longer lists. A commit or a new rule may have made room."""
        if old.lacking == entries.NO_ROOM:
            return True
        return old.lacking == entries.IN_GIT and old.digest != self._tracked(scope).get(name)

    def _in_git(self, scope: Scope, name: str, old: Entry | None, rejudge: bool) -> str:
        """The digest to borrow. Only the project's own repository lends: one inside it is deleted with its files."""
        repository = scope.repository
        if not (self._borrowing and repository and repository.folder == self._space.root):
            return ""
        if not rejudge:  # The index holds what it held, and listing it costs more than copying a few files.
            return old.digest if old and old.lacking == entries.IN_GIT else ""
        digest = self._tracked(scope).get(name, "")
        return digest if digest and (self._copied > COPIED_BEFORE_BORROWING or repository.lends(digest)) else ""

    def _save(self, path: str, status: os.stat_result, old: Entry | None, in_git: str) -> Entry:
        if S_ISDIR(status.st_mode):
            return unsaved(status, self._barrier(path))
        if in_git and 0 < status.st_size <= LARGEST_SCANNED:
            self._comparer.add(path, status, in_git)
            ctime = 0 if is_racy(status) else status.st_ctime
            return Entry(status.st_mode, status.st_ino, status.st_size, status.st_mtime, ctime, in_git, entries.IN_GIT)
        limit = LARGEST_EDITED if self._blame and old and old.digest and old.size < LARGEST_SCANNED else LARGEST_SCANNED
        # As room runs out it goes to ever smaller files, which are the likeliest to be someone's work.
        if status.st_size <= limit and max(status.st_size, BLOCK) > (COPIED_AT_ONCE - self._copied) // 4:
            self.short_of_room = True
            return unsaved(status, entries.NO_ROOM)
        entry = self._space.objects.save(path, status, limit)
        if not entry.lacking:
            self._copied += max(entry.size, BLOCK)
        return entry

    def _barrier(self, folder: str) -> str:
        if folder not in self._tree.folders and len(self._tree.folders) >= MOST_FOLDERS:
            self.short_of_room = True
            return entries.NO_ROOM
        return "" if os.access(folder, os.R_OK | os.X_OK) else entries.UNREADABLE

    def _record(self, folder: Folder, path: str, old: Entry | None, new: Entry | None) -> None:
        if old == new:
            return
        if new and is_folder(new) and new.covered:
            self._tree.folders.setdefault(path, Folder())
        else:
            self._forget(path, gone=new is None or kind(new) not in (0, kind(old)))
        if self._blame and not same(old, new):
            self.changes.append(Change(path, old, new))
        elif old and new and old.covered and not new.covered:
            self.hidden.append(path)
        if new:
            folder.entries[path.rpartition("/")[2]] = new
        else:
            del folder.entries[path.rpartition("/")[2]]
        self._log(path, new)

    def _log(self, path: str, entry: Entry | None) -> None:
        if self.updates is not None:
            self.updates.append((path, entry))
            self.updates = self.updates if len(self.updates) < MOST_UPDATES else None

    def _forget(self, top: str, gone: bool) -> None:
        """Drop what was known under a path that is `gone` as a folder, or else is merely out of sight."""
        waiting = [top]
        while waiting:
            if folder := self._tree.folders.pop(path := waiting.pop(), None):
                self._space.scopes.leave(path)
                self._log(path, None)
                waiting += [f"{path}/{name}" for name in folder.subfolders()]
                if gone and self._blame:
                    self.changes += [Change(f"{path}/{name}", it, None) for name, it in folder.entries.items()]


def _listing(path: str, known: list[str]) -> tuple[object, list[str]]:
    """A folder's stamp, if a later change would show in it, and its names."""
    try:
        status = os.lstat(path)
        return None if is_racy(status) else stamp(status), os.listdir(path)
    except OSError:
        return None, known


def _still_good(old: Entry, status: os.stat_result, touched: bool) -> bool:
    return old.describes(status) and old.lacking != entries.IGNORED and not (touched and old.digest)
