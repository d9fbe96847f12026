"""Tools, resources and prompts from Model Context Protocol servers. With none configured, nothing more is imported."""

from typing import Any

from dropstone import Command, Reply, Session, Setting, Tool, ToolInput, hookimpl
from dropstone_plugins.bridges.mcp.settings import CALL_TOOL, SERVERS, has_servers


@hookimpl
def register_settings() -> list[Setting[Any]]:
    return [SERVERS]


@hookimpl
def register_subcommands() -> dict[str, str]:
    return {"mcp": "dropstone_plugins.bridges.mcp.subcommands:mcp"}


class _Servers:
    """They start only for a session that is open, which the one that `dropstone plugins` inspects is not."""

    may_start = False


@hookimpl(tryfirst=True)
def session_open(session: Session) -> None:
    session.state(_Servers).may_start = has_servers(session.app)
    # Away from a terminal the first prompt starts them, so that `dropstone undo` starts none.
    if session.app.options.interactive and _can_use_servers(session):
        from dropstone_plugins.bridges.mcp.hub import hub_of

        hub_of(session)


@hookimpl(trylast=True)  # Any other plugin's tool keeps its name.
async def register_tools(session: Session) -> list[Tool] | None:
    if not _can_use_servers(session):
        return None
    from dropstone_plugins.bridges.mcp.offer import Offer

    return await session.state(Offer).tools(session)


@hookimpl
async def step_start(session: Session) -> None:
    if _can_use_servers(session):
        from dropstone_plugins.bridges.mcp.offer import Offer

        await session.state(Offer).announce_changes(session)


@hookimpl
async def turn_start(session: Session) -> None:
    await step_start(session)  # So that notices come before the prompt.


@hookimpl(tryfirst=True)
def permission_approve(input: ToolInput) -> bool | None:
    """The call that this tool passes on is judged under its own name, so a rule such as "*" must not ask twice."""
    if input.tool != CALL_TOOL or input.spec is None:
        return None
    from dropstone_plugins.bridges.mcp.lookup import mcp_call

    return True if input.spec.function is mcp_call else None


@hookimpl(trylast=True)
async def register_commands(session: Session) -> list[Command]:
    commands = [Command("mcp", "List MCP servers, sign in or restart one", _manage, "[login|logout|restart NAME]")]
    if _can_use_servers(session):
        from dropstone_plugins.bridges.mcp.prompts import prompt_commands

        commands += await prompt_commands(session)
    return commands


async def _manage(session: Session, words: str) -> Reply:
    from dropstone_plugins.bridges.mcp.manage import manage

    return Reply(await manage(session, words))


def _can_use_servers(session: Session) -> bool:
    # A main session can leave Plan mode; a read-only subagent stays so.
    return session.state(_Servers).may_start and not (session.parent and session.agent.read_only)
