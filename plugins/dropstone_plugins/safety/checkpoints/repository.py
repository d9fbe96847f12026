"""What git knows of a work tree: the files it tracks, whose content it holds, and its own ignore rules."""

import os
import subprocess
import zlib
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from dropstone import Process
from dropstone_plugins.safety.checkpoints.entries import stamp
from dropstone_plugins.safety.checkpoints.objects import MIB

LARGE_INDEX = 100_000  # bytes: about a thousand files
MOST_LOOSE = 6_700  # objects; git packs them beyond this
LARGEST_RULES = 10 * MIB


def read_small(path: str) -> bytes:
    """A file of rules or pointers; empty if there is none."""
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return file.read(min(os.path.getsize(path), LARGEST_RULES))
    return b""


class Repository:
    """Only ever read. Where git is missing or fails, nothing counts as tracked, and so everything is copied."""

    def __init__(self, folder: str, git: Process) -> None:
        self.folder, self._git = folder, git
        self._git_dir = _follow(f"{folder}/.git", folder, f"{folder}/.git")
        common = _follow(f"{self._git_dir}/commondir", self._git_dir, self._git_dir)
        self.objects, self._exclude = f"{common}/objects", f"{common}/info/exclude"
        self._index: tuple[float, ...] = ()
        self._listing: dict[str, bytes] | None = None
        self.version: tuple[tuple[float, ...], ...] = ()
        self.refresh()

    def refresh(self) -> None:
        """Bring `version` up to date: it changes with the index and the exclude file."""
        if (index := _stamp(f"{self._git_dir}/index")) != self._index:
            self._index, self._listing = index, None
        self.version = (index, _stamp(self._exclude))

    def lends(self, digest: str) -> bool:
        """A small repository is cheap to copy. So are a few loose blobs, which unlike packs cannot be held open."""
        if not (self._index and self._index[2] > LARGE_INDEX):
            return False
        return self._mostly_loose or not os.access(f"{self.objects}/{digest[:2]}/{digest[2:]}", os.F_OK)

    def excludes(self) -> bytes:
        return read_small(self._user_excludes) + b"\n" + read_small(self._exclude)

    def tracked(self, folder: str) -> dict[str, str]:
        """The names that the index has in a folder, with their digests; a subfolder's is empty."""
        fields = os.fsdecode(self._records(folder)).split("\0")
        return dict(zip(fields[::2], fields[1::2], strict=False))

    def checksum(self, folder: str) -> int:
        return zlib.crc32(self._records(folder))

    def contents(self, digests: Collection[str], descriptors: Collection[int] = ()) -> Iterator[bytes]:
        """Those of these blobs that git still has. It inherits the `descriptors`."""
        with (
            suppress(BrokenPipeError, FileNotFoundError),
            self._start("cat-file", "--batch", descriptors=descriptors) as git,
        ):
            assert git.stdin and git.stdout
            for digest in digests:
                os.write(git.stdin.fileno(), f"{digest}\n".encode())
                if len(header := git.stdout.readline().split()) == 3:
                    yield git.stdout.read(int(header[2]))
                    git.stdout.read(1)

    @cached_property
    def _mostly_loose(self) -> bool:
        """Estimated as git does, from one folder of the 256."""
        return 256 * len(list(Path(self.objects).glob("17/*"))) > MOST_LOOSE

    @cached_property
    def _user_excludes(self) -> str:
        named = b"".join(self._output("config", "--path", "core.excludesFile")).rstrip(b"\n")
        config = self._git.env.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
        return os.path.join(self.folder, os.fsdecode(named)) if named else f"{config}/git/ignore"

    def _records(self, folder: str) -> bytes:
        if self._listing is None:
            self._listing = self._list() if self._index else {}
        return self._listing.get(folder[len(self.folder) + 1 :], b"")

    def _list(self) -> dict[str, bytes]:
        """Packed by folder: a dictionary of every path would take five times the memory."""
        listing, rest = {b"": bytearray()}, b""
        for chunk in self._output("ls-files", "--stage", "-z"):
            *lines, rest = (rest + chunk).split(b"\0")
            for line in lines:
                folder, _, name = line[line.index(b"\t") + 1 :].rpartition(b"/")
                if folder not in listing:
                    _add_folder(listing, folder)
                listing[folder] += b"%b\0%b\0" % (name, line[7:47])
        return {os.fsdecode(folder): bytes(listing.pop(folder)) for folder in list(listing)}

    def _output(self, *words: str) -> Iterator[bytes]:
        with suppress(OSError), self._start(*words) as git:
            assert git.stdout
            while chunk := git.stdout.read(1 << 16):
                yield chunk

    def _start(self, *words: str, descriptors: Collection[int] = ()) -> subprocess.Popen[bytes]:
        argv, pipe = [*self._git.argv, f"--git-dir={self._git_dir}", *words], subprocess.PIPE
        return subprocess.Popen(
            argv,
            cwd=self.folder,
            env=self._git.env,
            stdin=pipe,
            stdout=pipe,
            stderr=subprocess.DEVNULL,
            pass_fds=descriptors,
            start_new_session=True,
        )


def _add_folder(listing: dict[bytes, bytearray], folder: bytes) -> None:
    parent, _, name = folder.rpartition(b"/")
    if parent not in listing:
        _add_folder(listing, parent)
    listing[parent] += name + b"\0\0"
    listing[folder] = bytearray()


def _follow(pointer: str, base: str, default: str) -> str:
    """Submodules and linked work trees keep a path in a file."""
    target = os.fsdecode(read_small(pointer)).removeprefix("gitdir: ").strip()
    return os.path.join(base, target) if target and "\0" not in target else default


def _stamp(path: str) -> tuple[float, ...]:
    try:
        return tuple(stamp(os.stat(path)))
    except OSError:
        return ()
