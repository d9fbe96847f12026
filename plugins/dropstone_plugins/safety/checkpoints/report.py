"""What the user and the model are told of a restore."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from dropstone_plugins.common.text import visible
from dropstone_plugins.safety.checkpoints.entries import Change, is_folder
from dropstone_plugins.safety.checkpoints.journal import Cycle
from dropstone_plugins.safety.checkpoints.plan import Plan

MOST_LISTED = 50
BEYOND_REACH = "Not covered: what commands did in ignored folders, .git, the background or outside the project."
NO_PROJECT = "Not covered: what commands did, because this folder is not a project."


class Report:
    """Paths are given from `cwd`. `in_project` says whether commands' changes were followed at all."""

    def __init__(self, cwd: Path, in_project: bool) -> None:
        self._prefix, self._limits = f"{cwd}/", BEYOND_REACH if in_project else NO_PROJECT

    def name(self, path: str) -> str:
        return visible(path.removeprefix(self._prefix)).replace("\n", "\\n")

    def restored(self, plan: Plan) -> list[str]:
        changes = plan.changes
        parents = {it.path.rpartition("/")[0] for it in changes}  # A folder goes without saying beside its files.
        lines = [self._restored(it, plan) for it in changes if it.path not in parents or not _only_folder(it)]
        lines += [f"kept      {self.name(path)} ({reason})" for path, reason in sorted(plan.kept.items())]
        return _listed(lines) or ["  The files were already that way."]

    def reasons(self, reasons: Mapping[str, str]) -> list[str]:
        return _listed([f"{self.name(path)}: {reason}" for path, reason in sorted(reasons.items())])

    def uncovered(self, cycles: Iterable[Cycle]) -> list[str]:
        reasons: dict[str, str] = {}
        ran_commands = False
        for cycle in cycles:
            reasons |= cycle.uncovered
            ran_commands |= cycle.ran_commands
        lines = ["Changed, but not covered:", *self.reasons(reasons)] if reasons else []
        return lines + [self._limits] * ran_commands

    def _restored(self, change: Change, plan: Plan) -> str:
        name = self.name(change.path) + "/" * is_folder(change.after or change.before)
        if change.path in plan.merged:
            return f"merged    {name} (later edits are kept)"
        return f"{'restored' if change.after else 'removed':9} {name}"


def quoted(prompt: str) -> str:
    words = " ".join(prompt[:400].split())
    return f'"{words[:59]}…"' if len(words) > 60 else f'"{words}"'


def _only_folder(change: Change) -> bool:
    return is_folder(change.before or change.after) and not (change.before and change.after)


def _listed(lines: list[str]) -> list[str]:
    more = [f"and {len(lines) - MOST_LISTED:,} more"] if len(lines) > MOST_LISTED else []
    return [f"  {line}" for line in lines[:MOST_LISTED] + more]
