"""Slash commands that come from files. Their plugins register them `trylast`, so any other command keeps its name."""

from pathlib import Path

import anyio

from dropstone import Alert, Command, Session

PATIENCE_SECONDS = 0.05


class FileCommands:
    def __init__(self) -> None:
        self.by_path: dict[Path, Command] = {}

    async def drop_displaced(self, session: Session) -> None:
        """Call it when a session opens and before each turn: a UI or an MCP server brings its commands later."""
        if not self.by_path:
            return
        with anyio.move_on_after(PATIENCE_SECONDS) as patience:  # A server that is slow must not delay the prompt.
            winners = await session.commands()
        if patience.cancelled_caught:
            return
        for path, command in list(self.by_path.items()):
            if winners.get(command.name) is not command:
                del self.by_path[path]
                await session.emit(
                    Alert(f"/{command.name} is already a command, so it does not run {path}. Rename it.")
                )
