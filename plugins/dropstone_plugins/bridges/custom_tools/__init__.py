"""The user's own tools: commands in the configuration, and Python functions in `tools/*.py` beside it."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from dropstone import App, ConfigError, Session, Setting, Tool, hookimpl
from dropstone_plugins.bridges.custom_tools.settings import COMMANDS
from dropstone_plugins.common.tool_names import NAME_RULE, is_legal_name

if TYPE_CHECKING:
    from dropstone_plugins.bridges.custom_tools.functions import FunctionTools


class _Files:
    functions: FunctionTools | None = None


@hookimpl
def register_settings() -> list[Setting[Any]]:
    return [COMMANDS]


@hookimpl
def app_start(app: App) -> None:
    if folders := [folder / "tools" for folder in app.extension_dirs if os.path.isdir(folder / "tools")]:
        from dropstone_plugins.bridges.custom_tools.functions import FunctionTools

        app.state(_Files).functions = FunctionTools(folders)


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
    if functions := session.app.state(_Files).functions:
        tools += await functions.load(session)
    if commands := session.app.config[COMMANDS]:
        from dropstone_plugins.bridges.custom_tools.commands import command_tool

        tools += [command_tool(name, settings) for name, settings in commands.items()]
    return tools
