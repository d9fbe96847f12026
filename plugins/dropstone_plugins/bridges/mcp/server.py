"""One server's life: starting it, following what it offers, and starting it again when it has gone."""

from __future__ import annotations

import importlib
import math
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING, Any

import anyio
import anyio.to_thread

from dropstone import Alert, Session, ToolError, ToolResult, describe
from dropstone_plugins.bridges.mcp.errors import ConnectionLost, SessionExpired, SignInNeeded
from dropstone_plugins.bridges.mcp.listing import Listing
from dropstone_plugins.bridges.mcp.settings import ServerSettings
from dropstone_plugins.bridges.shared.servers import launch
from dropstone_plugins.common.processes import prepare_process

if TYPE_CHECKING:
    from dropstone_plugins.bridges.mcp.connection import Connection
    from dropstone_plugins.bridges.mcp.transports import Http, Stdio

START_SECONDS = 60
REQUEST_SECONDS = 300
CATCH_UP_SECONDS = 2
RELIST_PAUSE_SECONDS = 0.1


async def load_sdk() -> None:
    """In a thread, so that the user can type meanwhile."""

    def load() -> None:
        for module in ("connection", "oauth"):
            importlib.import_module(f"{__package__}.{module}")

    await anyio.to_thread.run_sync(load, abandon_on_cancel=True)


class _Attempt:
    """One connection, from the start of the server to its end."""

    def __init__(self) -> None:
        self.connection: Connection | None = None
        self.scope = anyio.CancelScope()
        self.settled, self.ended = anyio.Event(), anyio.Event()  # settled: connected, or ended
        self.changed, self.caught_up = anyio.Event(), anyio.Event()
        self.caught_up.set()

    def note_change(self) -> None:
        self.changed.set()
        if self.caught_up.is_set():
            self.caught_up = anyio.Event()


class Server:
    """Starts when it is made. `listing` outlasts a crash, because the next request starts the server again."""

    def __init__(self, session: Session, name: str, settings: ServerSettings, on_listing: Callable[[], None]) -> None:
        self.name, self.settings, self.listing = name, settings, Listing()
        self.problem = ""  # why it is not connected
        self.challenge: Any = None  # from the latest request that needed a sign-in
        self._session, self._on_listing = session, on_listing
        self._start()

    @property
    def starting(self) -> bool:
        return not self._attempt.settled.is_set()

    async def settle(self) -> None:
        """Wait until it is connected or has failed."""
        await self._attempt.settled.wait()

    async def restart(self) -> None:
        await self._replace(self._attempt)

    async def request(self, send: Callable[[Connection], Awaitable[ToolResult]]) -> ToolResult:
        try:
            with suppress(SessionExpired):  # The one failure after which it is safe to send the request again.
                return await self._request(send)
            return await self._request(send)
        except ToolError as error:
            raise ToolError(f"MCP server {self.name}: {self._explain(error)}") from error

    async def _request(self, send: Callable[[Connection], Awaitable[ToolResult]]) -> ToolResult:
        await self.settle()
        if self._attempt.connection is None:
            await self.restart()
        attempt = self._attempt
        if attempt.connection is None:
            raise ToolError(self.problem)
        try:
            result = await send(attempt.connection)
        except SessionExpired:
            await self._replace(attempt)
            raise
        except ConnectionLost as error:
            with anyio.move_on_after(CATCH_UP_SECONDS):
                await attempt.ended.wait()
            raise ToolError(f"{error} The request may have had its effect. {self.problem}".strip()) from error
        with anyio.move_on_after(CATCH_UP_SECONDS):  # The model's next step should see tools that this call added.
            await attempt.caught_up.wait()
        return result

    async def _replace(self, attempt: _Attempt) -> None:
        attempt.scope.cancel()
        await attempt.ended.wait()
        if self._attempt is attempt:  # Otherwise another caller has done it.
            self._start()
        await self.settle()

    def _start(self) -> None:
        self._attempt, self.problem = _Attempt(), ""
        self._session.tasks.start_soon(self._run, self._attempt)

    async def _run(self, attempt: _Attempt) -> None:
        try:
            with attempt.scope:
                await self._serve(attempt)
        except Exception as error:
            self.problem = self._explain(error)
            await self._alert(f"{'is not available' if self.starting else 'has stopped'}. {self.problem}")
        finally:
            attempt.settled.set()
            attempt.ended.set()

    async def _serve(self, attempt: _Attempt) -> None:
        async with self._link() as link:
            from dropstone_plugins.bridges.mcp.connection import connect

            seconds = self.settings.seconds(START_SECONDS)
            with anyio.move_on_after(seconds) as starting:
                async with connect(link, self.settings.seconds(REQUEST_SECONDS), attempt.note_change) as connection:
                    self._adopt(await connection.listing())
                    starting.deadline = math.inf
                    await self._follow(attempt, connection)
            raise ToolError(
                f'It did not start within {seconds:g} s. Raise its "timeout" if it needs more.{link.detail()}'
            )

    @asynccontextmanager
    async def _link(self) -> AsyncIterator[Stdio | Http]:
        app, settings = self._session.app, self.settings
        if settings.type == "remote":
            await load_sdk()
            from dropstone_plugins.bridges.mcp.oauth import credentials
            from dropstone_plugins.bridges.mcp.transports import Http

            yield Http(settings, credentials(app, settings))
            return
        folder = app.cwd / os.path.expanduser(settings.cwd)
        process = await prepare_process(self._session, settings.command, folder, settings.environment)
        async with launch(process) as child:  # The SDK's launcher would wait for the SDK's slow import.
            await load_sdk()
            from dropstone_plugins.bridges.mcp.transports import Stdio

            yield Stdio(child, lambda line: self._alert(f"prints text that is not MCP, which is skipped: {line}"))

    async def _follow(self, attempt: _Attempt, connection: Connection) -> None:
        """Keep the listing current for as long as the connection lasts."""
        attempt.connection = connection
        attempt.settled.set()
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(connection.subscribe, attempt.note_change)
                while True:
                    await attempt.changed.wait()
                    attempt.changed = anyio.Event()
                    with suppress(ToolError):  # The earlier listing is still the best that is known.
                        self._adopt(await connection.listing())
                    attempt.caught_up.set()
                    await anyio.sleep(RELIST_PAUSE_SECONDS)
        finally:
            attempt.connection = None

    def _adopt(self, listing: Listing) -> None:
        if listing != self.listing:
            self.listing = listing
            self._on_listing()

    def _explain(self, error: Exception) -> str:
        if not isinstance(error, SignInNeeded):
            return describe(error)
        self.challenge = error.challenge
        return f"{error} Use `/mcp login {self.name}` or `dropstone mcp login {self.name}`."

    async def _alert(self, text: str) -> None:
        await self._session.emit(Alert(f"MCP server {self.name} {text}"))
