"""Subagents: the `task` tool, the built-in `general` and `explore`, and the user's `agents/*.md`."""

import os

from dropstone import Agent, App, Session, Tool, ToolInput, hookimpl
from dropstone_plugins.agent.task.delegation import task_tool
from dropstone_plugins.agent.task.limits import LimitedAgent, check_tool, count_step, reset_steps

GENERAL = Agent("general", "can edit and run commands", subagent=True)
EXPLORE = Agent(
    "explore",
    "read-only; several run at once",
    "You can only read and search. Find what was asked, and report it with file paths and line numbers.",
    read_only=True,
    subagent=True,
)


class _Agents:
    """The files are read once, when trust is checked: a `git pull` in mid-session must not bring in new rules."""

    def __init__(self, from_files: dict[str, Agent | None]) -> None:
        self._from_files = from_files

    @hookimpl
    def register_agents(self) -> list[Agent]:
        return [agent for agent in self._from_files.values() if agent]

    @hookimpl(specname="register_agents", trylast=True)
    def register_built_in_agents(self) -> list[Agent]:
        return [agent for agent in (GENERAL, EXPLORE) if agent.name not in self._from_files]


@hookimpl
def app_start(app: App) -> None:
    from_files: dict[str, Agent | None] = {}
    if any(os.path.isdir(folder / "agents") for folder in app.extension_dirs):
        from dropstone_plugins.agent.task.files import load_agents

        from_files = load_agents(app)
    app.hooks.register(_Agents(from_files), "task.agents")


@hookimpl
async def register_tools(session: Session) -> list[Tool]:
    if session.parent:
        return []
    agents = await session.app.hooks.gather("register_agents", session.report, app=session.app)
    subagents = {name: agent for name, agent in agents.items() if agent.subagent}
    return [task_tool(subagents)] if subagents else []


@hookimpl
def turn_start(session: Session) -> None:
    reset_steps(session)


@hookimpl
async def step_start(session: Session) -> None:
    if isinstance(session.agent, LimitedAgent) and session.agent.steps:
        await count_step(session, session.agent.steps)


@hookimpl
def tool_execute_before(input: ToolInput) -> None:
    for session in input.session.lineage:
        if isinstance(session.agent, LimitedAgent) and not input.from_user:
            check_tool(session.agent, input.tool)
