"""An entry for every path of a project, packed by folder, and the file that lets it outlive the program."""

import marshal
import os
import struct
import zlib
from collections.abc import Iterable, Iterator
from itertools import starmap
from typing import Any, BinaryIO

from dropstone_plugins.safety.checkpoints.entries import IN_GIT, Entry, is_folder, stamp

STAMP = struct.Struct("<IQqdd")
FRAME = struct.Struct("<II")  # length and checksum
Packed = tuple[str, str, bytes, str]  # subfolders, names, stamps, contents


class Folder:
    """Its entries are unpacked only when something in it changes, which keeps a large tree small and quick to check.

    `listed` is its own stamp when its names were read; `rules` and `index` say what its entries were judged by.
    """

    __slots__ = ("_entries", "_packed", "index", "listed", "rules")

    def __init__(self, listed: object = None, rules: int = 0, index: int = 0, packed: Packed | None = None) -> None:
        self.listed, self.rules, self.index = listed, rules, index
        self._packed = packed or ("", "", b"", "")
        self._entries: dict[str, Entry] | None = None

    @property
    def entries(self) -> dict[str, Entry]:
        if self._entries is None:
            _, names, stamps, contents = self._packed
            rows = zip(_split(names), STAMP.iter_unpack(stamps), _split(contents), strict=True)
            self._entries = {name: Entry._make((*row, *content.split(":"))) for name, row, content in rows}
        return self._entries

    def pack(self) -> Packed:
        if (entries := self._entries) is not None:
            self._entries = None
            self._packed = (
                "/".join(name for name, it in entries.items() if is_folder(it) and it.covered),
                "/".join(entries),
                b"".join(STAMP.pack(*it[:5]) for it in entries.values()),
                "/".join(f"{it.digest}:{it.lacking}" for it in entries.values()),
            )
        return self._packed

    def subfolders(self) -> list[str]:
        return _split(self.pack()[0])

    def names(self) -> list[str]:
        return _split(self.pack()[1])

    def stored(self) -> Iterator[tuple[str, int]]:
        """The digest and size of each object that it needs from the store."""
        subfolders, _, stamps, contents = self.pack()
        if contents.count(IN_GIT) + len(_split(subfolders)) < len(stamps) // STAMP.size:
            for number, content in enumerate(_split(contents)):
                if content[40:] == ":":
                    yield content[:40], STAMP.unpack_from(stamps, number * STAMP.size)[2]

    def untouched(self, path: str, names: list[str]) -> bool:
        """Whether the folder and all in it have the stamps they had. This is the whole cost of a plain scan."""
        try:
            folder = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
        except OSError:
            return False
        try:
            stamps = starmap(STAMP.pack, map(stamp, [os.lstat(name, dir_fd=folder) for name in names]))
            return bool(self.listed == stamp(os.fstat(folder))) and b"".join(stamps) == self.pack()[2]
        except OSError:
            return False
        finally:
            os.close(folder)


class Tree:
    """`versions` has each repository's version when the whole tree was last judged by the ignore rules."""

    def __init__(self) -> None:
        self.folders: dict[str, Folder] = {}
        self.versions: dict[str, object] = {}

    def get(self, path: str) -> Entry | None:
        parent, _, name = path.rpartition("/")
        return self.folders[parent].entries.get(name) if parent in self.folders else None

    def stored(self) -> set[str]:
        return {digest for folder in self.folders.values() for digest, _ in folder.stored()}

    def write(self, file: BinaryIO) -> None:
        folders = {path: (it.listed, it.rules, it.index, it.pack()) for path, it in self.folders.items()}
        _write_frame(file, ("whole", folders, self.versions))

    def write_updates(self, file: BinaryIO, updates: Iterable[tuple[str, Entry | None]], judged: Iterable[str]) -> None:
        """Add new entries, and the `rules` and `index` of the folders that were `judged` anew."""
        rows = [(path, entry and tuple(entry)) for path, entry in updates]
        bases = [(path, it.rules, it.index) for path in judged if (it := self.folders.get(path))]
        _write_frame(file, (rows, bases, self.versions))

    def read(self, path: str) -> bool:
        """Load what `write` and `write_updates` wrote. False if the file is missing or was not wholly written."""
        frames = _read_frames(path)
        if (first := next(frames, None)) is None or first[0] != "whole":
            return False
        _, folders, self.versions = first
        self.folders = {folder: Folder(*fields) for folder, fields in folders.items()}
        for rows, bases, versions in frames:
            self.versions = versions
            for updated, row in rows:
                self._update(updated, row and Entry(*row))
            for judged, rules, index in bases:
                if folder := self.folders.get(judged):
                    folder.rules, folder.index = rules, index
        return True

    def _update(self, path: str, entry: Entry | None) -> None:
        parent, _, name = path.rpartition("/")
        if entry and is_folder(entry) and entry.covered:
            self.folders.setdefault(path, Folder())
        else:
            self.folders.pop(path, None)
        if folder := self.folders.get(parent):
            folder.listed = None
            if entry:
                folder.entries[name] = entry
            else:
                folder.entries.pop(name, None)


def _split(joined: str) -> list[str]:
    return joined.split("/") if joined else []


def _write_frame(file: BinaryIO, value: Any) -> None:
    data = marshal.dumps(value, 4)
    file.writelines((FRAME.pack(len(data), zlib.crc32(data)), data))
    file.flush()


def _read_frames(path: str) -> Iterator[Any]:
    """Up to the first one that a crash left torn."""
    try:
        with open(path, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            while len(header := file.read(FRAME.size)) == FRAME.size:
                length, checksum = FRAME.unpack(header)
                if not 0 < length < size or zlib.crc32(data := file.read(length)) != checksum:
                    return
                yield marshal.loads(data)
    except FileNotFoundError:
        return
