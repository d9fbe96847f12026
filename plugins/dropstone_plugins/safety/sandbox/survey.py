"""Find secret and protected files in a tree, again and again, reading only the folders that changed."""

import os
import time
from collections.abc import Collection
from typing import NamedTuple

from dropstone_plugins.common.secrets import has_secret_name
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
        with os.scandir(folder) as stream:
            entries = list(stream)
        folders = [it.path for it in entries if it.is_dir(follow_symlinks=False) and self._enters(it)]
        notable = [it.name for it in entries if it.name in PROTECTED_NAMES or has_secret_name(it.name)]
        return Listing(stamp if settled else None, status.st_ino, folders, notable)

    def _enters(self, entry: os.DirEntry[str]) -> bool:
        return entry.name not in self._skipped and entry.path not in self._skipped
