"""Move one cycle back or forward: all of it, or with a conflict none of it."""

import os
from typing import NamedTuple

from dropstone import DropstoneError
from dropstone_plugins.safety.checkpoints.entries import Change
from dropstone_plugins.safety.checkpoints.journal import Cycle, Cycles, Journal
from dropstone_plugins.safety.checkpoints.objects import Objects
from dropstone_plugins.safety.checkpoints.plan import Plan
from dropstone_plugins.safety.checkpoints.restore import clear_drafts, restore

OPPOSITE = {"undo": "redo", "redo": "undo"}


class Outcome(NamedTuple):
    """`cycle` and `plan` are None if there was nothing to do. `passed` are the cycles skipped on the way."""

    cycle: Cycle | None
    plan: Plan | None
    passed: list[Cycle]


def travel(direction: str, journal: Journal, objects: Objects) -> Outcome:
    """Undo or redo. After one that was cut short, the same direction finishes it and the other takes it back."""
    with objects.in_use():
        cycles = journal.read()
        resumed = cycles.unfinished[1] if cycles.unfinished and cycles.unfinished[0] == direction else None
        cycle, passed = (resumed, []) if resumed else _next(direction, cycles)
        if cycle is None:
            return Outcome(None, None, passed)
        _require_project(direction, cycle)
        if cycle.torn:
            clear_drafts(cycle.steps)
        plan = Plan(steps := _steps(direction, cycle), cycle, objects, cycles.unfollowed)
        if plan.conflicts:
            journal.append("refused", cycle=cycle.name, paths=sorted(plan.conflicts.keys() - cycle.refused))
        else:
            changes = plan.changes
            _keep_safe(changes, cycle, objects)
            if not resumed:
                recorded = _whole(steps, plan) if cycle.torn or not changes else changes
                journal.append(direction, durable=True, cycle=cycle.name, changes=recorded)
            _restore(direction, changes, objects)
            journal.append("finished")
        return Outcome(cycle, plan, passed)


def _next(direction: str, cycles: Cycles) -> tuple[Cycle | None, list[Cycle]]:
    stack = (cycles.done if direction == "undo" else cycles.undone)[::-1]
    skipped = next((number for number, it in enumerate(stack) if it.matters), len(stack))
    return stack[skipped] if skipped < len(stack) else None, stack[:skipped]


def _require_project(direction: str, cycle: Cycle) -> None:
    """Once the project is renamed, its new files seem removed already, and removed ones would go to the old place."""
    folders = (*reversed(cycle.directory.parents), cycle.directory)
    gone = next((it for it in folders if it.is_symlink() or not it.is_dir()), None)
    if gone and str(gone) not in cycle.steps and any(path.startswith(f"{gone}/") for path in cycle.steps):
        remedy = f"Move it back, or if it was deleted make an empty one, then {direction} again."
        raise DropstoneError(f"Cannot {direction}: the session's folder is no longer at {gone}. {remedy}")


def _steps(direction: str, cycle: Cycle) -> dict[str, list[Change]]:
    if direction == "redo":
        return cycle.steps
    return {path: [it.inverse() for it in reversed(steps)] for path, steps in cycle.steps.items()}


def _whole(steps: dict[str, list[Change]], plan: Plan) -> list[Change]:
    """After half a restore, or on another branch, paths need no change, but must stay on record as the cycle's."""
    whole = {path: chain[0]._replace(after=chain[-1].after) for path, chain in steps.items() if path not in plan.kept}
    return list(
        (whole | {it.path: it for it in plan.changes if it.path in plan.merged or it.path not in whole}).values()
    )


def _keep_safe(changes: list[Change], cycle: Cycle, objects: Objects) -> None:
    """The user's own bytes must be on the disk before the file that holds them is replaced."""
    for digest in {it.before.digest for it in changes if it.before and it.before.digest} - cycle.digests():
        objects.make_durable(digest)


def _restore(direction: str, changes: list[Change], objects: Objects) -> None:
    try:
        restore(changes, objects)
    except (OSError, DropstoneError) as error:
        cause = _cause(error) if isinstance(error, OSError) else error
        remedy = f"Nothing is lost: {direction} again to finish, or {OPPOSITE[direction]} to go back."
        raise DropstoneError(f"The {direction} stopped partway: {cause}. {remedy}") from error


def _cause(error: OSError) -> str:
    where = error.filename2 or error.filename
    return f"{error.strerror} ({os.fsdecode(where)})" if isinstance(where, str | bytes) else str(error.strerror)
