"""`/undo`, `/redo` and `/diff`."""

from functools import partial

import anyio

from dropstone import ConfigError, DropstoneError, Notice, Reply, Session
from dropstone_plugins.safety.checkpoints import Checkpoints
from dropstone_plugins.safety.checkpoints.diffs import unified
from dropstone_plugins.safety.checkpoints.journal import Cycle
from dropstone_plugins.safety.checkpoints.ledger import Ledger
from dropstone_plugins.safety.checkpoints.report import Report, quoted
from dropstone_plugins.safety.checkpoints.travel import Outcome, travel


async def run_command(session: Session, name: str, words: str = "") -> Reply:
    if words.strip() not in (("", "session") if name == "diff" else ("",)):
        raise ConfigError("Use /diff or /diff session." if name == "diff" else f"/{name} takes no arguments.")
    recorder = session.root.state(Checkpoints).recorder(session)
    report = Report(session.app.cwd, session.app.root)
    try:
        if name == "diff":
            return await recorder.while_idle(partial(_diff, report, whole_session=bool(words.strip())))
        with anyio.CancelScope(shield=True):  # Once the files have changed, the model must hear of it.
            outcome = await recorder.while_idle(lambda ledger: travel(name, ledger.journal, ledger.objects))
            reply = await _announce(session, name, outcome, report)
    except OSError as error:
        remedy = "Free some space or fix its permissions, then try again."
        raise DropstoneError(
            f"Cannot {name}: {error.strerror} ({error.filename or 'checkpoints'}). {remedy}"
        ) from error
    return reply


async def _announce(session: Session, direction: str, outcome: Outcome, report: Report) -> Reply:
    cycle, plan, passed = outcome
    if cycle is None or plan is None:
        raise DropstoneError("\n".join([f"Nothing to {direction}.", *report.uncovered(passed)]))
    if plan.conflicts:
        head = f"Cannot {direction} {quoted(cycle.prompt)}, so nothing was changed:"
        raise DropstoneError("\n".join([head, *report.reasons(plan.conflicts), _remedy(direction, plan.conflicts)]))
    uncovered = report.uncovered([cycle, *passed]) if direction == "undo" else []
    if skipped := next((it for it in passed if it.uncovered), None):
        uncovered.insert(0, f"The later {quoted(skipped.prompt)} was skipped: it changed only ignored files.")
    if not cycle.steps:
        head = f"Nothing that {quoted(cycle.prompt)} changed can be restored. The next undo goes further back."
        raise DropstoneError("\n".join([head, *uncovered]))
    verb, lines = "undid" if direction == "undo" else "redid", [*report.restored(plan), *uncovered]
    told = f"The user {verb} your file changes for {quoted(cycle.prompt)}. Read these files again before editing them:"
    try:
        await session.append(Notice("\n".join([told, *lines])))
    except DropstoneError as error:  # The files have changed: to fail now would invite a second undo.
        lines.append(f"The model could not be told. {error}")
    text = "\n".join([f"{verb.capitalize()} {quoted(cycle.prompt)}:", *lines])
    return Reply(text, draft=cycle.prompt if direction == "undo" else "")


def _remedy(direction: str, conflicts: dict[str, str]) -> str:
    if all("pruned" in reason for reason in conflicts.values()):
        return "The store keeps only recent checkpoints."
    return f"Move those files out of the way and {direction} again: any that is missing then is brought back."


def _diff(report: Report, ledger: Ledger, whole_session: bool) -> Reply:
    done = ledger.journal.read().done
    cycles = done if whole_session else [it for it in done if it.matters][-1:]
    total = Cycle("")
    total.add([change for cycle in cycles for steps in cycle.steps.values() for change in steps])
    diff, left_out = unified(total.steps, report.name, ledger.objects)
    notes = report.uncovered(it for it in cycles if it.uncovered)
    if left_out:
        notes += ["Changed, but not shown:", *report.reasons(dict.fromkeys(left_out, "the diff is too long"))]
    if not any(it.matters for it in cycles):
        head = "No changes to show."
    else:
        head = "Changes in this session:" if whole_session else f"Changes for {quoted(cycles[0].prompt)}:"
    return Reply("\n".join([*notes, head]), diff)
