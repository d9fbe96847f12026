"""A session's edit cycles, as a file of JSON lines that only grows."""

import json
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from dropstone import DropstoneError
from dropstone_plugins.safety.checkpoints.blame import lost_stems, stem
from dropstone_plugins.safety.checkpoints.entries import (
    IGNORED,
    MADE_FROM_LOST,
    MOVED_IN,
    Change,
    Entry,
    is_file,
    is_folder,
    same,
)
from dropstone_plugins.safety.checkpoints.objects import FORMAT


class Cycle:
    """What one prompt changed, working in `directory`. A path has several `steps` if the user changed it between."""

    def __init__(self, name: str, prompt: str = "", directory: str = "/") -> None:
        self.name, self.prompt, self.directory = name, prompt, Path(directory)
        self.steps: dict[str, list[Change]] = {}
        self.uncovered: dict[str, str] = {}  # the reason, by path
        self.output: set[str] = set()  # the paths that its commands made
        self.refused: set[str] = set()  # the paths that have stopped its next restore
        self.arrivals: set[int | str] = set()  # the paths and inodes of only copies that it moved onto other files
        self.ran_commands = False
        self.torn = False  # its last restore was cut short
        self.time = 0.0
        self._saved: set[int | str] = set()  # the inodes and digests of the files that it removed or replaced
        self._caches: set[str] = set()  # the folders above ignored paths: `*.pyc` leaves `__pycache__` itself covered

    @property
    def matters(self) -> bool:
        """Commands touch ignored files all the time: that alone does not make an edit cycle."""
        if any(reason != IGNORED for reason in self.uncovered.values()):
            return True
        return not all(path in self._caches and all(map(_is_bare_folder, it)) for path, it in self.steps.items())

    def add(self, changes: list[Change]) -> None:
        """A file that was moved from a path that undo brings back, even by way of another place, is covered."""
        for _, old, _ in changes:
            if old and old.digest and old.covered:
                self._saved |= {old.inode, old.digest}
        for path, old, new in changes:
            self._add(Change(path, old, new and self._traced(path, old, new)))

    def _traced(self, path: str, old: Entry | None, new: Entry) -> Entry:
        saved = new.digest in self._saved
        if new.lacking == MOVED_IN:
            saved |= new.inode in self._saved
            if (old and not saved) or new.inode in self.arrivals:  # It cannot stay: what it replaced must come back.
                self.arrivals |= {path, new.inode}
            return new._replace(lacking="") if old or saved else new
        return new._replace(lacking="") if saved and new.lacking == MADE_FROM_LOST else new

    def spare_successors(self, lost: set[str]) -> None:
        """Keep what its commands made with one of the `lost` stems."""
        for path in self.output & self.steps.keys():
            old, new = self.steps[path][0].before, self.steps[path][-1].after
            if stem(path) in lost and not old and new and is_file(new) and new.digest not in self._saved:
                del self.steps[path]
                self.uncovered[path] = MADE_FROM_LOST

    def _add(self, change: Change) -> None:
        if change.lacking:
            self.uncovered[folder := change.path] = change.lacking
            while (folder := os.path.dirname(folder)) not in self._caches:
                self._caches.add(folder)
            return
        steps = self.steps.setdefault(change.path, [])
        if steps and same(steps[-1].after, change.before):
            change = change._replace(before=steps.pop().before)
        if not same(change.before, change.after):
            steps.append(change)
        elif not steps:
            del self.steps[change.path]

    def digests(self) -> set[str]:
        changes = [change for steps in self.steps.values() for change in steps]
        return {it.digest for change in changes for it in (change.before, change.after) if it and it.digest}


def _is_bare_folder(change: Change) -> bool:
    return not (change.before and change.after) and is_folder(change.before or change.after)


class Cycles:
    """What a journal amounts to. A restore counts from when it starts; `unfinished` names it until it ends."""

    def __init__(self, records: Iterable[dict[str, Any]]) -> None:
        self.done: list[Cycle] = []
        self._undone: list[Cycle] = []
        self._since_undo: set[Cycle] = set()
        self.unfinished: tuple[str, Cycle] | None = None
        self.unfollowed: set[str] = set()  # files and folders that commands can change with no copy being taken
        self._origins: dict[str, tuple[str, str]] = {}  # each cycle's prompt and directory
        for record in records:
            self._apply(record)

    @property
    def undone(self) -> list[Cycle]:
        """A new edit clears redo."""
        return [] if any(it.matters for it in self._since_undo) else self._undone

    def _apply(self, record: dict[str, Any]) -> None:
        changes = [decode_change(it) for it in record.get("changes", ())]
        match record["type"]:
            case "cycle":
                self._origins[record["cycle"]] = record["prompt"], record["directory"]
            case "edit":
                self._edit(record["cycle"], changes, record["command"]).time = record["time"]
            case "hidden":
                self.unfollowed.update(record["paths"])
            case "refused":
                for cycle in (*self.done, *self._undone):
                    if cycle.name == record["cycle"]:
                        cycle.refused.update(record["paths"])
            case "undo" | "redo":
                self._restore(record["type"], record["cycle"], changes, record["time"])
            case "finished" if self.unfinished:
                self.unfinished[1].torn, self.unfinished = False, None

    def _edit(self, name: str, changes: list[Change], command: bool) -> Cycle:
        if self.unfinished and any(not it.lacking for it in changes):
            if self.unfinished[0] == "undo":  # What is left of it can still be undone, after this edit.
                self.done.append(self._undone.pop())
            self.unfinished = None
        if not self.done or self.done[-1].name != name:
            self.done.append(Cycle(name, *self._origins.get(name, ())))
        cycle = self.done[-1]
        cycle.ran_commands |= command
        cycle.add(changes)
        if command:
            self._spare_successors(changes)
            cycle.output.update(it.path for it in changes if not it.before)
        self.unfollowed.update(it.path for it in changes if it.path in cycle.uncovered and is_file(it.after))
        self._since_undo.add(cycle)
        return cycle

    def _spare_successors(self, changes: list[Change]) -> None:
        """`gzip -k huge`, then `rm huge` in any later command, leaves the one copy just as `gzip huge` does."""
        for cycle in reversed(self.done):
            changes = [it for it in changes if it.path not in cycle.output]  # What came later was not their source.
            if not (lost := lost_stems(changes)):
                break
            cycle.spare_successors(lost)

    def _restore(self, direction: str, name: str, changes: list[Change], when: float) -> None:
        """From here on the cycle is what the restore really did, so that its opposite brings back every byte."""
        self._undone, self._since_undo = self.undone, set()
        source, target = (self.done, self._undone) if direction == "undo" else (self._undone, self.done)
        while source:
            if (cycle := source.pop()).name == name and cycle.matters:
                cycle.steps = {it.path: [it.inverse() if direction == "undo" else it] for it in changes}
                cycle.time, cycle.torn, cycle.refused, cycle.arrivals = when, True, set(), set()
                self.unfinished = (direction, cycle) if changes else None
                if changes:
                    target.append(cycle)
                return


class Journal:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._named = ""  # the cycle whose prompt has been written

    def read(self) -> Cycles:
        return Cycles(self._records())

    def name(self, cycle: str, prompt: str, directory: Path) -> None:
        if cycle != self._named:
            self.append("cycle", cycle=cycle, prompt=prompt, directory=str(directory))
            self._named = cycle

    def edit(self, cycle: str, changes: list[Change], command: bool) -> None:
        self.append("edit", cycle=cycle, changes=changes, command=command)

    def append(self, kind: str, durable: bool = False, **fields: object) -> None:
        # The newline comes first, to set this record apart from one that a crash or a full disk left torn.
        line = "\n" + json.dumps({"format": FORMAT, "type": kind, "time": time.time(), **fields}, separators=(",", ":"))
        with open(self._path, "ab", 4096) as file:
            file.write(line.encode())
            if durable:
                file.flush()
                os.fsync(file.fileno())

    def _records(self) -> Iterator[dict[str, Any]]:
        with suppress(FileNotFoundError), open(self._path, "rb") as file:
            for line in file:
                if (record := parse_record(line)) is not None:
                    yield record


def parse_record(line: bytes) -> dict[str, Any] | None:
    """None for a line that was never wholly written."""
    try:
        record = json.loads(line)
    except ValueError:
        return None
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise DropstoneError("This session's checkpoints were written by a newer Dropstone. Upgrade to use them.")
    return record


def decode_entry(fields: list[Any] | None) -> Entry | None:
    return Entry(*fields) if fields else None


def decode_change(fields: list[Any]) -> Change:
    return Change(fields[0], decode_entry(fields[1]), decode_entry(fields[2]))
