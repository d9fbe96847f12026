"""The user's own slash commands: each `commands/NAME.md` is a prompt."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from dropstone import App, Command, Session, UserMessage, hookimpl
from dropstone_plugins.bridges.shared.file_commands import FileCommands

if TYPE_CHECKING:
    from dropstone_plugins.bridges.commands.turn import Choice


class _FromFiles(dict[Path, Command]):
    """The files are read once, when trust is checked: `/new` on another branch must not bring in its commands."""


class Commands(FileCommands):
    choice: Choice | None = None  # of the command that has just run


@hookimpl
def app_start(app: App) -> None:
    if any(os.path.isdir(folder / "commands") for folder in app.extension_dirs):
        from dropstone_plugins.bridges.commands.files import load_commands

        app.state(_FromFiles).update(load_commands(app))


@hookimpl(trylast=True)
async def session_open(session: Session) -> None:
    if not session.parent:
        session.state(Commands).by_path = dict(session.app.state(_FromFiles))
        await session.state(Commands).drop_displaced(session)


@hookimpl(tryfirst=True)
async def agent_run(session: Session, message: UserMessage) -> str | None:
    commands = session.state(Commands)
    choice, commands.choice = commands.choice, None
    return await choice.run(session, message) if choice and choice.prompt == message.text else None


@hookimpl
async def turn_start(session: Session) -> None:
    await session.state(Commands).drop_displaced(session)


@hookimpl(trylast=True)  # Called last, so that a file never displaces /undo.
def register_commands(session: Session) -> Iterable[Command]:
    return session.root.state(Commands).by_path.values()
