"""The servers of a session and its subagents, each started when it is first needed."""

from collections import defaultdict
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import anyio

from dropstone import Session, ToolError, describe
from dropstone_plugins.bridges.lsp.server import Server
from dropstone_plugins.bridges.lsp.settings import LanguageServer

ANSWER_SECONDS = 60.0
LOADING_SECONDS = 30.0
CRASH_LIMIT = 3


class Slot:
    """The place of one configured server, across its restarts."""

    def __init__(self) -> None:
        self.server: Server | None = None
        self.crashes = 0
        self.lock = anyio.Lock()

    async def current(self, session: Session, name: str, settings: LanguageServer) -> Server:
        """A server that knows what is on disk now. Hold `lock`."""
        if self.server and (failure := self.server.connection.failure):
            self.crashes += 1
            if self.crashes >= CRASH_LIMIT:
                raise ToolError(f"{failure}\nIt failed {CRASH_LIMIT} times, and stays off until the next session.")
            self.server = None
        self.server = self.server or Server(session, name, settings)
        if not await self.server.catch_up():
            self.server.connection.close("was replaced")
            self.server = Server(session, name, settings)
            await self.server.catch_up()
        return self.server


class Pool(defaultdict[str, Slot]):
    def __init__(self) -> None:
        super().__init__(Slot)


@asynccontextmanager
async def using(session: Session, name: str, settings: LanguageServer) -> AsyncIterator[Server]:
    """Sole use of a server, for a limited time. Whatever it does wrong is raised as a `ToolError`."""
    slot = session.root.state(Pool)[name]
    async with slot.lock:
        with anyio.move_on_after(ANSWER_SECONDS), understanding(name):
            yield await slot.current(session, name, settings)
            return
    raise ToolError(f"The {name} language server did not answer within {ANSWER_SECONDS:g} s.")


@contextmanager
def understanding(name: str) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise ToolError(f"The {name} language server gave a malformed answer ({describe(error)}).") from error


async def loaded(server: Server) -> bool:
    """Wait for a server to finish loading or indexing. False if it takes too long."""
    with anyio.move_on_after(LOADING_SECONDS):
        await server.connection.until(lambda: not server.work)
    return not server.work
