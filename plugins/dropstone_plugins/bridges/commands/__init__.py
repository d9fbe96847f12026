"""The user's own slash commands: each `commands/NAME.md` is a prompt."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from dropstone import Command, Session, UserMessage, hookimpl
from dropstone_plugins.bridges.shared.file_commands import FileCommands

if TYPE_CHECKING:
    from dropstone_plugins.bridges.commands.turn import Choice


class Commands(FileCommands):
    """Read once, as they were when the project was trusted."""

    choice: Choice | None = None  # of the command that has just run


@hookimpl(trylast=True)
async def session_open(session: Session) -> None:
    if not session.parent and any(os.path.isdir(folder / "commands") for folder in session.app.extension_dirs):
        from dropstone_plugins.bridges.commands.files import load_commands

        session.state(Commands).by_path = load_commands(session.app)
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
