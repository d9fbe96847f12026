"""What the user and the model are told of a restore."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from dropstone_plugins.common.text import visible
from dropstone_plugins.safety.checkpoints.entries import Change, is_folder
from dropstone_plugins.safety.checkpoints.journal import Cycle
from dropstone_plugins.safety.checkpoints.plan import Plan

MOST_LISTED = 50  # for each outcome or reason
FEWEST_FOLDED = 10
BEYOND_REACH = "Not covered: what commands did in ignored folders, .git, the background or outside the project."
NO_PROJECT = "Not covered: what commands did, because this folder is not a project."


class Report:
    """Paths are given from `cwd`. Without a project's `root`, commands' changes were not followed at all."""

    def __init__(self, cwd: Path, root: Path | None) -> None:
        self._cwd, self._inside, self._limits = cwd, f"{root or cwd}/", BEYOND_REACH if root else NO_PROJECT

    def name(self, path: str) -> str:
        if path.startswith(f"{self._cwd}/"):
            path = path.removeprefix(f"{self._cwd}/") or "./"
        elif f"{path}/".startswith(self._inside):
            path = os.path.relpath(path, self._cwd) + "/" * path.endswith("/")
        return visible(path).replace("\n", "\\n")

    def restored(self, plan: Plan) -> list[str]:
        changes = plan.changes
        parents = {it.path.rpartition("/")[0] for it in changes}  # A folder goes without saying beside its files.
        rows = [_restored(it, plan) for it in changes if it.path not in parents or not _only_folder(it)]
        rows += [("kept      ", path, f" ({reason})") for path, reason in sorted(plan.kept.items())]
        return self._listed(rows) or ["  The files were already that way."]

    def reasons(self, reasons: Mapping[str, str]) -> list[str]:
        return self._listed(("", path, f": {reason}") for path, reason in sorted(reasons.items()))

    def uncovered(self, cycles: Iterable[Cycle]) -> list[str]:
        reasons: dict[str, str] = {}
        ran_commands = False
        for cycle in cycles:
            reasons |= cycle.uncovered
            ran_commands |= cycle.ran_commands
        lines = ["Changed, but not covered:", *self.reasons(reasons)] if reasons else []
        return lines + [self._limits] * ran_commands

    def _listed(self, rows: Iterable[tuple[str, str, str]]) -> list[str]:
        """Each row is a path and the words around it. Thousands of one kind must not hide the one of another."""
        kinds = defaultdict(list)
        for head, path, tail in rows:
            kinds[head, tail].append(self.name(path))
        return [f"  {head}{name}{tail}" for (head, tail), names in kinds.items() for name in _shortened(names)]


def _restored(change: Change, plan: Plan) -> tuple[str, str, str]:
    path = change.path + "/" * is_folder(change.after or change.before)
    if change.path in plan.merged:
        return "merged    ", path, " (later edits are kept)"
    return "restored  " if change.after else "removed   ", path, ""


def quoted(prompt: str) -> str:
    words = " ".join(prompt[:400].split())
    return f'"{words[:59]}…"' if len(words) > 60 else f'"{words}"'


def _only_folder(change: Change) -> bool:
    return is_folder(change.before or change.after) and not (change.before and change.after)


def _shortened(names: list[str]) -> list[str]:
    """Crowded folders become one line each, the deepest first, until the list is short enough."""
    groups = [[name] for name in names]
    for depth in range(max(name.count("/") for name in names), 0, -1):
        if len(groups) <= MOST_LISTED:
            break
        folders = defaultdict(list)
        for name in names:
            folders[tuple(name.split("/")[:depth])].append(name)
        groups = [part for it in folders.values() for part in ([it] if len(it) >= FEWEST_FOLDED else ([n] for n in it))]
    lines = [f"{len(it):,} in {os.path.join(os.path.commonpath(it), '')}" if it[1:] else it[0] for it in groups]
    more = sum(map(len, groups[MOST_LISTED:]))
    return lines[:MOST_LISTED] + ([f"{more:,} more"] if more else [])
