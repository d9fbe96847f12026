"""What changed on disk since a server last heard. Few servers watch files themselves, and none without a delay."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import anyio.from_thread

from dropstone_plugins.common.ignore_files import IGNORE_NAMES
from dropstone_plugins.common.walking import walk
from dropstone_plugins.common.watches import Watches

CREATED, CHANGED, DELETED = 1, 2, 3
# A change to a manifest, or to the packages that are installed, can alter the meaning of every source file.
MANIFESTS = frozenset(
    {"pyproject.toml", "pyrightconfig.json", "package.json", "tsconfig.json", "jsconfig.json"}
    | {"go.mod", "go.work", "Cargo.toml", "compile_commands.json", "compile_flags.txt"}
)
GROUNDWORK = MANIFESTS | {"site-packages", "node_modules"}

Stamps = dict[str, tuple[int, int, int]]


class Disk:
    """A server's files that are not ignored, and the groundwork."""

    def __init__(self, root: Path, extensions: Iterable[str]) -> None:
        self._root, self._endings = root, (*extensions, *(f"/{name}" for name in MANIFESTS))
        self._watches = Watches(str(root))
        self._stamps: Stamps = {}
        self._folders: set[str] = set()  # empty until a walk has been finished
        self._unwatched: set[str] = set()  # links, and groundwork that is usually ignored

    def changes(self) -> dict[str, int]:
        """Since the last call. For a worker thread."""
        touched = self._watches.drain()
        if touched is None or not self._folders or any(map(self._needs_walk, touched)):
            names = self._walk() | self._stamps.keys()
        else:
            names = self._stamps.keys() & touched
        self._unwatched |= self._groundwork()
        return self._restamp(names | self._unwatched)

    def close(self) -> None:
        self._watches.close()

    def _needs_walk(self, path: str) -> bool:
        """Only a walk knows what a folder holds, or whether a new file is ignored."""
        if path in self._folders or os.path.isdir(path) or os.path.basename(path) in IGNORE_NAMES:
            return True
        return path.endswith(self._endings) and (path not in self._stamps or os.path.islink(path))

    def _walk(self) -> set[str]:
        files: set[str] = set()
        folders, self._folders = {str(self._root)}, set()
        self._watches.add(str(self._root))
        for path in map(str, walk(self._root)):
            with suppress(OSError):
                if stat.S_ISDIR(mode := os.lstat(path).st_mode):
                    anyio.from_thread.check_cancelled()
                    self._watches.add(path)
                    folders.add(path)
                elif path.endswith(self._endings):
                    (self._unwatched if stat.S_ISLNK(mode) else files).add(path)
        self._folders = folders
        return files

    def _groundwork(self) -> set[str]:
        root = self._root
        environments = {root / ".venv", root / "venv", root / os.environ.get("VIRTUAL_ENV", "venv")}
        packages = [folder for it in environments for folder in it.glob("lib/*/site-packages")]
        return {*map(str, [*packages, root / "node_modules", root / "compile_commands.json"])}

    def _restamp(self, names: Iterable[str]) -> dict[str, int]:
        changes = {}
        for name in names:
            before = self._stamps.pop(name, None)
            with suppress(OSError):
                status = os.stat(name)
                self._stamps[name] = (status.st_ctime_ns, status.st_size, status.st_ino)
            if (after := self._stamps.get(name)) != before:
                changes[name] = DELETED if after is None else CREATED if before is None else CHANGED
        return changes
