"""Whether a server is ready. Asked too early, most answer at once, and with only a part of the truth."""

import re

import anyio

from dropstone import Json
from dropstone_plugins.bridges.lsp.connection import Connection

PATIENCE_SECONDS = 20.0
LOADING = "loading the project"  # For servers that have their own way to tell when that is over.


class Progress:
    """The work that a server has in hand. Each piece is waited for once, and only for so long."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._deadlines: dict[object, float] = {}

    def mark(self, token: object, busy: bool) -> None:
        if busy:
            self._deadlines.setdefault(token, anyio.current_time() + PATIENCE_SECONDS)
        else:
            self._deadlines.pop(token, None)

    def hear(self, method: str, params: Json) -> None:
        if method == "$/progress":
            self.mark(params["token"], busy=params["value"].get("kind") in ("begin", "report"))
        elif method == "experimental/serverStatus":  # rust-analyzer
            self.mark(LOADING, busy=not params["quiescent"])
        elif re.match(r"Found \d+ source file|No source files found", params["message"]):  # Pyright's log
            self.mark(LOADING, busy=False)

    async def loaded(self) -> None:
        """Wait until one file can be checked."""
        with anyio.CancelScope(deadline=self._deadlines.get(LOADING, 0)):
            await self._connection.until(lambda: LOADING not in self._deadlines)

    async def idle(self) -> bool:
        """Wait for indexing too. False if it is not over in time."""
        with anyio.CancelScope(deadline=max(self._deadlines.values(), default=0)):
            await self._connection.until(lambda: not self._deadlines)
        return not self._deadlines
