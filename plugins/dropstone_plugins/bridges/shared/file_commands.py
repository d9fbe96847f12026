"""Slash commands that come from files. Their plugins register them `trylast`, so any other command keeps its name."""

from pathlib import Path

from dropstone import Alert, Command, Session


class FileCommands:
    def __init__(self) -> None:
        self.by_path: dict[Path, Command] = {}

    async def drop_displaced(self, session: Session) -> None:
        """Call it when a session opens and before each turn: a UI or an MCP server brings its commands later."""
        winners = await session.commands() if self.by_path else {}
        for path, command in list(self.by_path.items()):
            if winners.get(command.name) is not command:
                del self.by_path[path]
                await session.emit(
                    Alert(f"/{command.name} is already a command, so it does not run {path}. Rename it.")
                )
