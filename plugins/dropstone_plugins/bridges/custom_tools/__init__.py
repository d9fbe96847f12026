"""The user's own tools: commands in the configuration, and Python functions in `tools/*.py` beside it."""

from typing import Any

from dropstone import ConfigError, Session, Setting, Tool, hookimpl
from dropstone_plugins.bridges.custom_tools.settings import COMMANDS
from dropstone_plugins.common.tool_names import NAME_RULE, is_legal_name


@hookimpl
def register_settings() -> list[Setting[Any]]:
    return [COMMANDS]


@hookimpl
def session_open(session: Session) -> None:
    config = session.app.config
    for name in config[COMMANDS]:
        if not is_legal_name(name):
            path = next(it.path for it in config.layers if it.trusted and name in (it.data.get(COMMANDS.name) or ()))
            raise ConfigError(f"{path}: {COMMANDS.name}.{name}: {NAME_RULE}")


@hookimpl(tryfirst=True)  # So that one with a bundled tool's name replaces it.
async def register_tools(session: Session) -> list[Tool]:
    tools: list[Tool] = []
    if folders := [folder / "tools" for folder in session.app.extension_dirs if (folder / "tools").is_dir()]:
        from dropstone_plugins.bridges.custom_tools.functions import FunctionTools

        tools += await session.root.state(FunctionTools).load(session, folders)
    if commands := session.app.config[COMMANDS]:
        from dropstone_plugins.bridges.custom_tools.commands import command_tool

        tools += [command_tool(name, settings) for name, settings in commands.items()]
    return tools
