"""JSON-RPC with a child process."""

import math
from collections.abc import Awaitable, Callable
from itertools import count
from typing import Any

import anyio

from dropstone import Json, Process, ToolError, describe
from dropstone_plugins.bridges.lsp.framing import Frames, frame
from dropstone_plugins.bridges.shared.servers import ServerProcess, launch

METHOD_NOT_FOUND = -32601
TRY_AGAIN = (-32800, -32801, -32802)  # cancelled, content modified, cancelled by the server
MESSAGE_KEPT = 600


class Connection:
    """`handle(method, params)` answers what the server sends; it raises NotImplementedError for an unknown method."""

    def __init__(self, label: str, handle: Callable[[str, Any], Any]) -> None:
        self.label, self._handle = label, handle
        self.failure = ""  # why the server is gone
        self._ids = count(1)
        self._replies: dict[int, Json | None] = {}
        # One task writes, so that a cancelled caller cannot leave half a message, nor a deaf server block it.
        self._outbox, self._unsent = anyio.create_memory_object_stream[bytes](math.inf)
        self._news = anyio.Event()
        self._scope = anyio.CancelScope()

    async def run(self, prepare: Callable[[], Awaitable[Process]]) -> None:
        """Run the process until it ends or is closed. Never raises: requests report the failure."""
        try:
            with self._scope:
                async with launch(await prepare()) as server, anyio.create_task_group() as writer:
                    writer.start_soon(self._write, server)
                    await self._read(server)
        except Exception as error:
            self.close(f"is not available. {describe(error)}")
        finally:
            self.close("was stopped")
            self._unsent.close()

    def close(self, reason: str) -> None:
        self.failure = self.failure or f"{self.label} {reason}"
        self._outbox.close()
        self._scope.cancel()
        self.wake()

    def notify(self, method: str, params: Json) -> None:
        self._send({"method": method, "params": params})

    async def request(self, method: str, params: Json) -> Any:
        while error := (reply := await self._exchange(method, params)).get("error"):
            if error.get("code") == METHOD_NOT_FOUND:
                raise ToolError(f"{self.label} does not support {method}.")
            if error.get("code") not in TRY_AGAIN:
                raise ToolError(f"{self.label} failed: {str(error.get('message'))[:MESSAGE_KEPT]}")
            await anyio.sleep(0.1)
        return reply.get("result")

    async def until(self, condition: Callable[[], object]) -> None:
        """Wait for messages that make a condition true. Raises if the server goes first."""
        while not condition():
            if self.failure:
                raise ToolError(self.failure)
            await self._news.wait()

    async def _exchange(self, method: str, params: Json) -> Json:
        number = next(self._ids)
        self._replies[number] = None
        self._send({"id": number, "method": method, "params": params})
        try:
            await self.until(lambda: self._replies[number])
            return self._replies[number] or {}
        finally:
            if self._replies.pop(number) is None:
                self.notify("$/cancelRequest", {"id": number})

    def _send(self, message: Json) -> None:
        if not self.failure:
            self._outbox.send_nowait(frame(message))

    def wake(self) -> None:
        self._news.set()
        self._news = anyio.Event()

    async def _write(self, server: ServerProcess) -> None:
        async for data in self._unsent:
            await server.send(data)

    async def _read(self, server: ServerProcess) -> None:
        frames = Frames()
        try:
            while True:
                for message in frames.feed(await server.receive()):
                    self._receive(message)
                self.wake()
        except ToolError as error:
            self.close(f"has gone. {error}")
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            self.close(f"does not speak the Language Server Protocol ({describe(error)}).")

    def _receive(self, message: Json) -> None:
        if "method" not in message:
            if message.get("id") in self._replies:
                self._replies[message["id"]] = message
            return
        try:
            reply = {"result": self._handle(message["method"], message.get("params"))}
        except NotImplementedError:
            reply = {"error": {"code": METHOD_NOT_FOUND, "message": "Not supported"}}
        if "id" in message:
            self._send({"id": message["id"], **reply})
