"""The two ways to reach a server, as transports for the SDK."""

import json
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
import httpx2
from anyio.abc import ObjectReceiveStream, ObjectSendStream
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage
from mcp.types import PARSE_ERROR, ErrorData, JSONRPCError, jsonrpc_message_adapter

from dropstone import ToolError
from dropstone_plugins.bridges.mcp.settings import ServerSettings
from dropstone_plugins.bridges.shared.servers import NOISE_PAUSE_SECONDS, ServerProcess
from dropstone_plugins.common.http import is_loopback

MESSAGE_BYTES = 64 * 1024 * 1024


class Stdio:
    """One message a line. Other lines are skipped, and the first is passed to `on_noise`."""

    def __init__(self, process: ServerProcess, on_noise: Callable[[str], Awaitable[None]]) -> None:
        self._process, self._on_noise, self._noisy = process, on_noise, False
        self._unfinished = bytearray()

    def detail(self) -> str:
        """What the server last logged, which often says what it is waiting for."""
        return self._process.last_words()

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Any]:
        deliver, incoming = anyio.create_memory_object_stream[SessionMessage]()
        outgoing, to_send = anyio.create_memory_object_stream[SessionMessage]()
        async with deliver, incoming, outgoing, to_send, anyio.create_task_group() as tasks:
            tasks.start_soon(self._read, deliver)
            tasks.start_soon(self._write, to_send)
            yield incoming, outgoing
            tasks.cancel_scope.cancel()

    async def _read(self, deliver: ObjectSendStream[SessionMessage]) -> None:
        with suppress(anyio.BrokenResourceError):  # The client has closed.
            while True:
                lines = await self._next_lines()
                messages = [message for line in lines if b"jsonrpc" in line and (message := _parse(line))]
                if len(messages) < len(lines):
                    await self._skip_noise(lines)
                for message in messages:
                    await deliver.send(message)

    async def _next_lines(self) -> list[bytes]:
        while len(self._unfinished) <= MESSAGE_BYTES:
            finished, newline, rest = (await self._process.receive()).rpartition(b"\n")
            if newline:
                lines, self._unfinished = bytes(self._unfinished + finished).split(b"\n"), bytearray(rest)
                return lines
            self._unfinished += rest
        raise ToolError("It sent a message of more than 64 MiB.")

    async def _skip_noise(self, lines: list[bytes]) -> None:
        if not self._noisy and (noise := next((it for it in lines if it.strip() and not _parse(it)), None)):
            self._noisy = True
            await self._on_noise(noise[:100].decode(errors="replace").strip())
        await anyio.sleep(NOISE_PAUSE_SECONDS)

    async def _write(self, to_send: ObjectReceiveStream[SessionMessage]) -> None:
        async for it in to_send:
            await self._process.send(it.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n")


def _parse(line: bytes) -> SessionMessage | None:
    with suppress(ValueError):
        return SessionMessage(jsonrpc_message_adapter.validate_json(line, by_name=False))
    return _salvage(line)


def _salvage(line: bytes) -> SessionMessage | None:
    """An answer with half an emoji in it, or another fault, must still end its request."""
    try:
        fields = json.loads(line.decode("utf-8-sig", errors="replace"), strict=False)
        mended = json.dumps(fields, ensure_ascii=False).encode(errors="replace")
    except (ValueError, RecursionError):
        return None
    with suppress(ValueError):
        return SessionMessage(jsonrpc_message_adapter.validate_json(mended, by_name=False))
    if not isinstance(fields, dict) or "method" in fields or type(fields.get("id")) is not int:
        return None
    fault = ErrorData(code=PARSE_ERROR, message="Its answer is not valid JSON-RPC.")
    return SessionMessage(JSONRPCError(jsonrpc="2.0", id=fields["id"], error=fault))


class Http:
    """Streamable HTTP."""

    def __init__(self, settings: ServerSettings, auth: httpx2.Auth | None) -> None:
        self._settings, self._auth, self._refusal = settings, auth, ""

    def detail(self) -> str:
        """The status of the latest request if it failed, which the SDK's errors leave out."""
        return self._refusal

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Any]:
        timeout = httpx2.Timeout(None, connect=30)  # Requests have their own limit, and streams may stay quiet.
        hooks = {"response": [self._note_status]}
        url, headers = httpx2.URL(self._settings.url), self._settings.headers
        direct = {f"all://{url.netloc.decode()}": None} if is_loopback(url.host) else {}  # not through a proxy
        http = httpx2.AsyncClient(headers=headers, auth=self._auth, timeout=timeout, event_hooks=hooks, mounts=direct)
        async with (
            http,
            streamable_http_client(self._settings.url, http_client=http, max_sse_event_size=MESSAGE_BYTES) as streams,
        ):
            yield streams

    async def _note_status(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            self._refusal = f" (HTTP {response.status_code} {response.reason_phrase})" if response.is_error else ""
            if response.status_code in (404, 405) and response.url.path.rstrip("/").endswith("/sse"):
                self._refusal += ". The older SSE transport is not supported. Try the address with /mcp for /sse."
