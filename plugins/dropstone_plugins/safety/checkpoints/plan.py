"""Work out what a restore would write, given what the user has done since. Nothing in the project changes here."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence, Set
from itertools import zip_longest
from pathlib import PurePath

from dropstone_plugins.safety.checkpoints.entries import NEW_FOLDER, Change, Entry, is_file, is_folder, kind, same
from dropstone_plugins.safety.checkpoints.journal import Cycle
from dropstone_plugins.safety.checkpoints.merge import merge
from dropstone_plugins.safety.checkpoints.objects import MissingObject, Objects


class Conflict(Exception):
    """A path cannot be restored without losing something."""


class Plan:
    """`changes` lead from what is on disk to the goal. With any `conflicts`, none of them may be made.

    A `torn` cycle's last restore was cut short, and may have left a path halfway.
    A path that has been named in a refusal, and is missing now, was set aside to let the restore go ahead.
    A new file in an `unfollowed` place, such as build output that was ignored later, stays if it has changed: the
    change may well be a later command's, which is no reason to refuse.
    """

    def __init__(self, steps: Mapping[str, Sequence[Change]], cycle: Cycle, objects: Objects, unfollowed: Set[str]):
        self.conflicts: dict[str, str] = {}
        self.merged: set[str] = set()
        self.kept: dict[str, str] = {}  # what would go but stays, with the reason
        self._cycle, self._objects = cycle, objects
        self._paths: dict[str, Change] = {}
        self._real: dict[str, bool] = {"/": True}
        self._spellings = Counter(path.casefold() for path in steps)
        for path in sorted(steps):
            try:
                self._paths[path] = self._aim(path, steps[path])
            except (Conflict, MissingObject) as error:
                places = (path, *map(str, PurePath(path).parents))
                if steps[path][-1].after is None and not unfollowed.isdisjoint(places):
                    self.kept[path] = "it changed while it was not covered"
                else:
                    self.conflicts[path] = str(error)
        for path in sorted(self._paths, reverse=True):  # What a folder holds comes before it.
            self._spare_contents(self._paths[path])
        for change in self.changes:
            self._provide_folder(change)

    @property
    def changes(self) -> list[Change]:
        return [it for _, it in sorted(self._paths.items()) if not same(it.before, it.after)]

    def _aim(self, path: str, steps: Sequence[Change]) -> Change:
        now = goal = self._current(path)
        if now and not now.covered:
            raise Conflict(f"no copy of it can be kept ({now.lacking})")
        untouched = same(now, steps[0].before)
        if same(now, steps[-1].after) and not untouched:  # Put back by hand.
            return Change(path, now, now)
        if now is None and path in self._cycle.refused:
            goal, untouched = steps[0].before, True
        if now and path in self._cycle.arrivals:
            raise Conflict("moved here from a place that is not covered, so this may be the only copy")
        try:
            for step in steps:
                goal = step.after if self._cycle.torn and self._halfway(goal, step) else self._advance(goal, step)
        except Conflict:
            if not untouched:
                raise
            # Nobody can set aside what happened in mid-cycle: to refuse would be to refuse for ever.
            self.kept[path] = "as it was after an edit between two calls, which overlaps the earlier changes"
        if goal and goal.digest and not same(now, goal):
            self._objects.get(goal.digest)  # Better to find it missing now than halfway.
        return Change(path, now, goal)

    def _current(self, path: str) -> Entry | None:
        return self._objects.observe(path) if self._is_reached(path) else None

    def _is_reached(self, path: str) -> bool:
        """Where case is ignored, a file renamed from `a` to `A` answers to both, and is only one of them."""
        folder, name = os.path.split(path)
        return self._is_real_folder(folder) and (self._spellings[path.casefold()] < 2 or name in os.listdir(folder))

    def _is_real_folder(self, path: str) -> bool:
        """What is reached through a link is some other file."""
        if path not in self._real:
            self._real[path] = self._is_reached(path) and os.path.isdir(path) and not os.path.islink(path)
        return self._real[path]

    def _halfway(self, now: Entry | None, step: Change) -> bool:
        """Removed to make way for what comes, or partly rewritten in place."""
        if not (step.before and step.after):
            return False
        if now is None:
            return not (is_folder(step.before) and is_folder(step.after))
        versions = (now, step.before, step.after)
        if not all(is_file(it) and it.inode == now.inode for it in versions) or os.lstat(step.path).st_nlink == 1:
            return False
        return all(byte in sides for byte, *sides in zip_longest(*(self._objects.get(it.digest) for it in versions)))

    def _advance(self, now: Entry | None, step: Change) -> Entry | None:
        base, goal = step.before, step.after
        if same(now, base) or same(now, goal):
            return goal
        if is_folder(now) and (is_folder(base) or is_folder(goal)):
            return now if is_folder(goal) else goal
        if now is None and is_folder(base) and is_folder(goal):
            return None
        if now and goal and base is None and kind(now) == kind(goal) and now.digest == goal.digest:
            return now  # Brought back by hand, with another mode.
        if not (now and base and goal and is_file(now) and is_file(base) and is_file(goal)):
            raise Conflict("deleted since" if now is None else "created since" if base is None else "changed since")
        self.merged.add(step.path)
        return self._merge(base, now, goal)._replace(mode=goal.mode if now.mode == base.mode else now.mode)

    def _merge(self, base: Entry, now: Entry, goal: Entry) -> Entry:
        if now.digest in (base.digest, goal.digest):
            return goal
        if goal.digest == base.digest:
            return now
        versions = [self._objects.get(it.digest) for it in (base, now, goal)]
        if any(b"\0" in it for it in versions):
            raise Conflict("changed since, and binary files cannot be merged")
        if (content := merge(*versions)) is None:
            raise Conflict("changed since, in the same place")
        inode = now.inode if goal.inode == base.inode else goal.inode
        return goal._replace(inode=inode, size=len(content), digest=self._objects.put(content))

    def _spare_contents(self, change: Change) -> None:
        path, now, goal = change
        if not is_folder(now) or is_folder(goal):
            return
        inside = (self._paths.get(f"{path}/{name}") for name in os.listdir(path))
        if all(it and it.after is None for it in inside):
            return
        self._paths[path] = Change(path, now, now)
        if goal:
            self.conflicts[path] = "a folder with other files is in the way"
        else:
            self.kept[f"{path}/"] = "it holds other files"

    def _provide_folder(self, change: Change) -> None:
        if change.after is None:
            return
        parent = os.path.dirname(change.path)
        if parent not in self._paths:
            self._paths[parent] = Change(parent, now := self._current(parent), now)
        if self._paths[parent].after is None:
            now = self._paths[parent].before
            self._paths[parent] = Change(parent, now, now if is_folder(now) else NEW_FOLDER)
            self._provide_folder(self._paths[parent])
        elif not is_folder(self._paths[parent].after):
            self.conflicts.setdefault(parent, "no longer a folder")
