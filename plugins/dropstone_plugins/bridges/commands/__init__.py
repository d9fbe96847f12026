"""The user's own slash commands: each `commands/NAME.md` is a prompt."""

import os
from collections.abc import Iterable

from dropstone import Command, Session, hookimpl
from dropstone_plugins.bridges.shared.file_commands import FileCommands


class _Commands(FileCommands):
    """Read once, as they were when the project was trusted."""


@hookimpl(trylast=True)
async def session_open(session: Session) -> None:
    if not session.parent and any(os.path.isdir(folder / "commands") for folder in session.app.extension_dirs):
        from dropstone_plugins.bridges.commands.files import load_commands

        session.state(_Commands).by_path = load_commands(session.app)
        await session.state(_Commands).drop_displaced(session)


@hookimpl
async def turn_start(session: Session) -> None:
    await session.state(_Commands).drop_displaced(session)


@hookimpl(trylast=True)  # Called last, so that a file never displaces /undo.
def register_commands(session: Session) -> Iterable[Command]:
    return session.root.state(_Commands).by_path.values()
