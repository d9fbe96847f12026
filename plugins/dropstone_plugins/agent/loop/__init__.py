"""The agent loop: ask the model, run its calls, and repeat until it has no more."""

import os

from dropstone import Alert, DropstoneError, Notice, Session, UserMessage, hookimpl
from dropstone_plugins.agent.loop.calls import RepeatGuard, close_open_calls, run_calls
from dropstone_plugins.agent.loop.corrections import read_corrections
from dropstone_plugins.agent.loop.replies import get_reply

LAST_STEP = "This is your last step. Call no more tools: report what you did and what is left."
CUT_SHORT = {"length": "The reply reached the model's output limit.", "refusal": "The model declined to go on."}


@hookimpl(trylast=True)
async def session_open(session: Session) -> None:
    await close_open_calls(session)


@hookimpl
async def agent_run(session: Session, message: UserMessage) -> str:
    _require_project(session)
    await session.model()  # With no model there is no turn, and nothing to store.
    try:
        await session.app.hooks.answers("turn_start", session.report, session=session, message=message)
    finally:
        await session.append(message)
    try:
        return await _work(session)
    finally:
        await close_open_calls(session)


async def _work(session: Session) -> str:
    repeats, steps = RepeatGuard(), 0
    while not _at_limit(session, steps):
        steps += 1
        if steps == session.agent.steps:
            await session.append(Notice(LAST_STEP))
        await read_corrections(session)
        reply = await get_reply(session)
        if reply.stop in CUT_SHORT:
            await session.emit(Alert(CUT_SHORT[reply.stop]))
        if not reply.calls and not session.inbox:
            if not reply.text.strip():
                await session.emit(Alert("The model ended its turn without an answer."))
            return reply.text
        _require_project(session)
        await run_calls(session, reply, repeats)
    raise DropstoneError(f"Stopped at the limit of {steps} steps.")


def _at_limit(session: Session, steps: int) -> bool:
    """The agent, and its limit with it, can change in mid-turn."""
    return any(limit is not None and steps >= limit for limit in (session.app.options.max_steps, session.agent.steps))


def _require_project(session: Session) -> None:
    """A write would make the folder anew, and the work would go on in the wrong place."""
    if (root := session.app.root) and not os.path.isdir(root):
        raise DropstoneError(f"{root} was moved or deleted. Put it back, or exit and resume from its new place.")
