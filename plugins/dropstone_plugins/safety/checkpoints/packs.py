"""Hold git's packs open while commands run, so that what is borrowed from them outlives `rm -rf .git`."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from dropstone import Process
from dropstone_plugins.safety.checkpoints.repository import Repository

MOST_PACKS = 50  # Git merges them beyond this. Each takes two descriptors, of which macOS allows 256.


class Packs:
    """An open file costs no space, leaves no mark in `.git`, and can lie on any file system, unlike a hard link."""

    def __init__(self, git: Process) -> None:
        self._git = git
        self._held: dict[str, int] = {}  # descriptors, by file name

    def hold(self, repository: Repository) -> None:
        with suppress(OSError):  # Git may be repacking. What is lost for want of a pack is reported then.
            files = [it for it in os.scandir(f"{repository.objects}/pack") if it.name.endswith(".pack")]
            for pack in sorted(files, key=lambda it: -it.stat().st_size)[:MOST_PACKS]:
                for path in (pack.path, pack.path.removesuffix("pack") + "idx"):
                    if (name := os.path.basename(path)) not in self._held:
                        self._held[name] = os.open(path, os.O_RDONLY | os.O_NONBLOCK)

    def release(self) -> None:
        while self._held:
            os.close(self._held.popitem()[1])

    def contents(self, digests: Collection[str]) -> Iterator[bytes]:
        """Git reads them in an empty repository whose packs are links to the descriptors."""
        if not self._held:
            return
        with TemporaryDirectory() as folder:
            for name in ("refs", "objects/pack"):
                os.makedirs(f"{folder}/.git/{name}")
            Path(folder, ".git/HEAD").write_text("ref: refs/heads/main\n")
            for name, descriptor in self._held.items():
                os.symlink(f"/dev/fd/{descriptor}", f"{folder}/.git/objects/pack/{name}")
            yield from Repository(folder, self._git).contents(digests, tuple(self._held.values()))
