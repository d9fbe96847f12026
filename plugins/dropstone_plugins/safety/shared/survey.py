"""Find secret and protected files in a tree, again and again, reading only the folders that changed."""

import os
import time
from collections.abc import Collection
from typing import NamedTuple

from dropstone_plugins.common.secrets import has_secret_name
from dropstone_plugins.common.watches import Watches
from dropstone_plugins.safety.shared.protected import PROTECTED_NAMES

CLOCK_GRAIN_NS = 2_000_000_000  # A folder changed this recently may change again and keep its timestamp.


class Listing(NamedTuple):
    stamp: tuple[int, int] | None
    inode: int
    folders: list[str]
    notable: list[str]  # names that are secret or protected


class Findings(NamedTuple):
    secrets: list[str]  # by name alone, shallowest first
    protected: dict[tuple[int, str, str], str]  # by an identity that outlasts saving the file or moving its folder
    closed: list[str]  # folders that cannot be listed, so might hold anything


class Survey:
    """Breadth first, without following links, through at most `limit` folders."""

    def __init__(self, root: str, skipped: Collection[str] = (), limit: int | None = None) -> None:
        self._root, self._skipped, self._limit = root, {".git", *skipped}, limit
        self._listings: dict[str, Listing] = {}

    def look(self) -> Findings:
        found, queue = Findings([], {}, []), [self._root]
        listings: dict[str, Listing] = {}
        for folder in queue:
            if len(listings) == self._limit:
                break
            try:
                listings[folder] = listing = self._list(folder)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:
                found.closed.append(folder)
                continue
            queue += listing.folders
            for name in listing.notable:
                path = f"{folder}/{name}"
                if name in PROTECTED_NAMES:
                    found.protected[listing.inode, name, os.readlink(path) if os.path.islink(path) else ""] = path
                else:
                    found.secrets.append(path)
        self._listings = listings
        return found

    def _list(self, folder: str) -> Listing:
        status = os.stat(f"{folder}/.")  # Fails for a folder that can be listed but not entered, too.
        stamp = status.st_ino, status.st_ctime_ns
        if (known := self._listings.get(folder)) and known.stamp == stamp:
            return known
        settled = time.time_ns() - status.st_ctime_ns > CLOCK_GRAIN_NS
        entries = self._entries(folder)
        folders = [it.path for it in entries if it.is_dir(follow_symlinks=False) and self._enters(it)]
        notable = [it.name for it in entries if _is_notable(it.name)]
        return Listing(stamp if settled else None, status.st_ino, folders, notable)

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        with os.scandir(folder) as stream:
            return list(stream)

    def _enters(self, entry: os.DirEntry[str]) -> bool:
        return entry.name not in self._skipped and entry.path not in self._skipped


class WatchedSurvey(Survey):
    """Does not look at all while the system reports only changes to ordinary files."""

    def __init__(self, root: str) -> None:
        super().__init__(root)
        self._watches = Watches(root)
        self._found: Findings | None = None

    def look(self) -> Findings:
        touched = self._watches.drain()
        if self._found is None or self._found.closed or touched is None or any(map(self._matters, touched)):
            self._watches.add(self._root)  # Reports start again, if too many had come.
            self._found = super().look()
        return self._found

    def close(self) -> None:
        self._watches.close()

    def _matters(self, path: str) -> bool:
        return _is_notable(os.path.basename(path)) or path in self._listings or os.path.isdir(path)

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        self._watches.add(folder)
        return super()._entries(folder)


def _is_notable(name: str) -> bool:
    return name in PROTECTED_NAMES or has_secret_name(name)
