"""To git, a hidden secret that it tracks has turned into a device, and `git diff` fails on that.

So confined commands get a copy of the index that tells git not to look at those files.
"""

import os
import shutil
from contextlib import suppress

import anyio.to_thread

from dropstone import Session
from dropstone_plugins.common.git import git, without_filters
from dropstone_plugins.common.secrets import is_secret_file
from dropstone_plugins.safety.sandbox.bounds import Bounds

ONLY_THE_INDEX = ("-c", "core.hooksPath=/dev/null", "-c", "core.splitIndex=false")


class IndexCopy:
    def __init__(self, session: Session, folder: str) -> None:
        self._session, self._folder, self._copy = session, folder, f"{folder}/index"
        self._index: str | None = None
        self._stamp: tuple[int, int] | None = None
        self._needed = False

    async def shown_in(self, bounds: Bounds) -> Bounds:
        """The copy's folder is always hidden, or a command could leave a link there to be mounted."""
        if self._index is None:  # Asked once, before any command can have made a repository of its own.
            named = await git(self._session, "rev-parse", "--absolute-git-dir") if bounds.project else None
            self._index = f"{os.fsdecode(named[:-1])}/index" if named else ""
        with suppress(OSError):  # A new repository has no index.
            status = os.stat(self._index)
            if (stamp := (status.st_ino, status.st_mtime_ns)) != self._stamp:
                self._needed, self._stamp = await self._renew(self._index), stamp
            bounds = bounds._replace(stand_ins={self._index: self._copy} if self._needed else {})
        return bounds._replace(hidden=[*bounds.hidden, self._folder])

    async def _renew(self, index: str) -> bool:
        names = os.fsdecode(await git(self._session, "ls-files", "-z") or b"").split("\0")
        if not (secrets := await anyio.to_thread.run_sync(self._hidden_among, names)):
            return False
        shutil.copy2(index, self._copy)  # With its time, by which git tells the entries that it cannot trust.
        words = [*ONLY_THE_INDEX, *await without_filters(self._session), "update-index", "--assume-unchanged", "--"]
        return await git(self._session, *words, *secrets, index=self._copy) is not None

    def _hidden_among(self, names: list[str]) -> list[str]:
        """Where a secret is a link, it is the target that is hidden."""
        paths = {f"{self._session.app.root}/{name}" for name in names}
        return sorted(paths.intersection(map(os.path.realpath, filter(is_secret_file, paths))))
