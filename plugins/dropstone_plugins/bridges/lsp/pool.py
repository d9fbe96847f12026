"""The servers of a session and its subagents, each started when it is first needed."""

from collections.abc import Iterator
from contextlib import contextmanager

import anyio

from dropstone import Session, ToolError, describe
from dropstone_plugins.bridges.lsp.server import Server
from dropstone_plugins.bridges.lsp.settings import LanguageServer

ANSWER_SECONDS = 60.0
CRASH_LIMIT = 3


class Slot:
    """The place of one configured server, across its restarts."""

    def __init__(self, root: Session, name: str, settings: LanguageServer) -> None:
        self._root, self.name, self._settings = root, name, settings
        self._server: Server | None = None
        self._crashes = 0
        self.lock = anyio.Lock()  # held to change the server's documents, or to rely on their matching the disk
        self.checking = anyio.Lock()  # held through a whole check, most of which is waiting

    async def current(self) -> Server:
        """A server that knows what is on disk now. Hold `lock`."""
        if self._server and (failure := self._server.connection.failure):
            self._crashes += 1
            if self._crashes >= CRASH_LIMIT:
                raise ToolError(f"{failure}\nIt failed {CRASH_LIMIT} times, and stays off until the next session.")
            self._server = None
        self._server = self._server or Server(self._root, self.name, self._settings)
        if not await self._server.catch_up():
            self._server.connection.close("was replaced")
            self._server = Server(self._root, self.name, self._settings)
            await self._server.catch_up()
        return self._server

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Turn the server's silence or nonsense into a `ToolError`."""
        try:
            with anyio.fail_after(ANSWER_SECONDS):
                yield
        except TimeoutError:
            raise ToolError(f"The {self.name} language server did not answer within {ANSWER_SECONDS:g} s.") from None
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            raise ToolError(f"The {self.name} language server gave a malformed answer: {describe(error)}") from error


class _Slots(dict[str, Slot]):
    """By the server's name."""


def slot_for(session: Session, name: str, settings: LanguageServer) -> Slot:
    return session.root.state(_Slots).setdefault(name, Slot(session.root, name, settings))
