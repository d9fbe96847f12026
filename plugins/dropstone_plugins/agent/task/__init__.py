"""Subagents: the `task` tool, the built-in `general` and `explore`, and the user's `agents/*.md`."""

import os

from dropstone import Agent, App, Session, Tool, hookimpl
from dropstone_plugins.agent.task.delegation import task_tool

GENERAL = Agent("general", "can edit and run commands", subagent=True)
EXPLORE = Agent(
    "explore",
    "read-only; several run at once",
    "You can only read and search. Find what was asked, and report it with file paths and line numbers.",
    read_only=True,
    subagent=True,
)


class _FromFiles(dict[str, Agent | None]):
    """The files are read once, when trust is checked: a `git pull` in mid-session must not bring in new rules."""


@hookimpl
def app_start(app: App) -> None:
    if any(os.path.isdir(folder / "agents") for folder in app.extension_dirs):
        from dropstone_plugins.agent.task.files import load_agents

        app.state(_FromFiles).update(load_agents(app))


@hookimpl
def register_agents(app: App) -> list[Agent]:
    return [agent for agent in ({"general": GENERAL, "explore": EXPLORE} | app.state(_FromFiles)).values() if agent]


@hookimpl
async def register_tools(session: Session) -> list[Tool]:
    if session.parent:
        return []
    agents = await session.app.hooks.gather("register_agents", session.report, app=session.app)
    subagents = {name: agent for name, agent in agents.items() if agent.subagent}
    return [task_tool(subagents)] if subagents else []
