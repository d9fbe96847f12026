"""Turn the starts and ends of calls into a journal of changes. All here blocks, so it runs in a thread."""

import os
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from dropstone import Process
from dropstone_plugins.safety.checkpoints import blame
from dropstone_plugins.safety.checkpoints.entries import Change, Entry, lstat, same
from dropstone_plugins.safety.checkpoints.journal import Journal
from dropstone_plugins.safety.checkpoints.marker import Marker, Running, read_marker
from dropstone_plugins.safety.checkpoints.objects import Objects
from dropstone_plugins.safety.checkpoints.scan import Workspace
from dropstone_plugins.safety.checkpoints.tracker import Tracker

JOURNAL, MARKER, TREE = "journal", "running", "tree"


class Call:
    """One that names files changes only those. Any other is a command, which may change anything."""

    def __init__(self, cycle: str, prompt: str, directory: Path, writes: Collection[Path]) -> None:
        self.cycle, self.prompt, self.directory, self.writes = cycle, prompt, directory, writes
        self.command = not writes or any(map(os.path.isdir, writes))
        self.paths: list[str] = []


class Ledger:
    """Whenever a call starts or ends, all that changed since the last time goes to the calls that were running.

    The paths that a cycle's tools named are followed through its commands too, though ignored or out of the project.
    """

    def __init__(self, folder: Path, objects: Objects, git: Process, own: str) -> None:
        self.objects, self.journal = objects, Journal(folder / JOURNAL)
        self.calls: list[Call] = []
        self.tracker: Tracker | None = None
        self._folder, self._git, self._own = folder, git, own
        self.marker = Marker(folder / MARKER)
        self._named: dict[str, Entry | None] = {}
        self._cycle, self._started = "", 0.0

    @property
    def commanding(self) -> bool:
        return any(call.command for call in self.calls)

    def recover(self) -> None:
        """Record what the calls did that were running when an earlier ledger failed or its program was killed."""
        if running := read_marker(self.marker.path):
            ended, self._named = self.marker.last_alive(), running.named
            with self.objects.in_use():
                changes = list(blame.until(self._observe(running.named), ended))
                if running.root:
                    tracker = self._new_tracker(running.root)
                    tracker.close()  # One plain scan needs no watches.
                    changes += [it for it in tracker.recover(running.started, ended) if it.path not in running.named]
                self.journal.edit(running.cycle, changes, running.command)
                self.marker.clear()

    def survey(self, root: str, check: Callable[[], None]) -> None:
        """Take the baseline. It touches only the tracker, so calls that name their paths can go on meanwhile."""
        tracker, self.tracker = self.tracker or self._new_tracker(root), None
        try:
            with self.objects.in_use():
                tracker.survey(check)
            self._note_hidden(tracker)
        except BaseException:
            tracker.close()
            raise
        self.tracker = tracker

    def begin_at_once(self, call: Call) -> bool:
        """The usual start of a command, which needs no thread: nothing has happened since the last one."""
        if self.calls or self._named or call.cycle != self._cycle:
            return False
        if not (call.command and self.tracker and self.tracker.is_current()):
            return False
        self._mark([call])
        return True

    def begin(self, call: Call, check: Callable[[], None]) -> None:
        with self.objects.in_use():
            if self.calls:
                self._settle()
            elif call.cycle != self._cycle:
                self._cycle, self._started, self._named = call.cycle, time.time(), {}
            if call.command and not self.commanding:
                self._catch_up(check)
            call.paths = list(dict.fromkeys(path for named in call.writes for path in _affected(named)))
            self._named |= {path: self.objects.observe(path) for path in call.paths}
            self._mark([*self.calls, call])

    def end(self, call: Call) -> None:
        with self.objects.in_use():
            self._settle()
            self._mark([it for it in self.calls if it is not call])

    def extend(self, call: Call) -> None:
        """Put what has changed since the last call ended down to that call too."""
        self._mark([*self.calls, call])
        self.end(call)

    def close(self) -> None:
        if self.tracker:
            self.tracker.close()
        with suppress(OSError):
            if not read_marker(self.marker.path):
                (self._folder / TREE).unlink()
        self.marker.close()

    def _new_tracker(self, root: str) -> Tracker:
        return Tracker(Workspace(root, self._own, self.objects, self._git), self._folder / TREE)

    def _note_hidden(self, tracker: Tracker) -> None:
        if tracker.hidden:
            self.journal.append("hidden", paths=tracker.hidden)
            tracker.hidden = []

    def _catch_up(self, check: Callable[[], None]) -> None:
        if self.tracker:
            self.tracker.catch_up(check)
            self._note_hidden(self.tracker)
            tree, busy = self.tracker.space.tree, set(self._followed())
            covered = {path for path in self._named if (it := tree.get(path)) and it.covered} - busy
            self._named = {path: it for path, it in self._named.items() if path not in covered}
        self._observe(self._named)

    def _followed(self) -> Iterable[str]:
        return self._named if self.commanding else dict.fromkeys(path for call in self.calls for path in call.paths)

    def _observe(self, paths: Iterable[str]) -> list[Change]:
        changes = []
        for path in paths:
            if not _unchanged(path, old := self._named[path]):
                new = self._named[path] = self.objects.observe(path)
                changes += [] if same(old, new) else [Change(path, old, new)]
        return changes

    def _settle(self) -> None:
        call, command, named = self.calls[-1], self.commanding, self._observe(self._followed())

        def keep(found: list[Change]) -> None:
            changes = named + [it for it in found if it.path not in self._named]
            if changes or command:
                self.journal.edit(call.cycle, changes, command)

        if command and self.tracker:
            self.tracker.settle(self._started, keep)
        else:
            keep([])

    def _mark(self, calls: list[Call]) -> None:
        self.calls = calls
        if self.tracker:
            self.tracker.hold_packs(self.commanding)
        if not calls:
            self.marker.clear()
            return
        root = self.tracker.space.root if self.commanding and self.tracker else ""
        named = {path: self._named[path] for path in self._followed()}
        self.journal.name(calls[-1].cycle, calls[-1].prompt, calls[-1].directory)
        self.marker.set(Running(calls[-1].cycle, self._started, self.commanding, root, named))


def _affected(named: Path) -> Iterator[str]:
    """A path that a tool will write: itself, what it links to, and the folders that would have to be made."""
    for path in (os.path.join(os.path.realpath(named.parent), named.name), os.path.realpath(named)):
        yield (path := os.path.normpath(path))
        while not os.path.isdir(path := os.path.dirname(path)):
            yield path


def _unchanged(path: str, entry: Entry | None) -> bool:
    with suppress(OSError):
        return entry is not None and (status := lstat(path)) is not None and entry.describes(status)
    return False
