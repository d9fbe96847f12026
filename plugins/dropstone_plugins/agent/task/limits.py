"""Limits that permission rules cannot express, because they grant nothing: a list of tools, a number of steps."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from anyio.lowlevel import checkpoint

from dropstone import Agent, Alert, Notice, Session

LAST_STEP = "This is your last step. Call no more tools: report what you did and what is left."


class LimitedAgent(Agent):
    tools: Sequence[str] | None  # names, with wildcards
    steps: int | None  # replies for each prompt


class _Steps:
    taken = 0


def check_tool(agent: LimitedAgent, tool: str) -> None:
    if agent.tools is not None and not any(fnmatchcase(tool, pattern) for pattern in agent.tools):
        raise PermissionError(f"The {agent.name} agent may not use {tool}. It has: {', '.join(agent.tools) or 'none'}.")


def reset_steps(session: Session) -> None:
    session.state(_Steps).taken = 0


async def count_step(session: Session, limit: int) -> None:
    steps = session.state(_Steps)
    steps.taken += 1
    if steps.taken == limit:
        await session.append(Notice(LAST_STEP))
    elif steps.taken > limit:
        await session.emit(Alert(f"The {session.agent.name} agent reached its limit of {limit} steps."))
        session.interrupt()
        await checkpoint()
