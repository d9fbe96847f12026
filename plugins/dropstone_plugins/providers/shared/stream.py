"""One attempt: send a request and read the stream that answers it."""

import json
import re
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from itertools import groupby

import anyio

from dropstone import Delta, ModelRequest
from dropstone_plugins.common.http import httpx, is_loopback
from dropstone_plugins.common.sse import SseReader
from dropstone_plugins.providers.shared.failures import Cut, Failure, NotAStream, Silent, Unreachable
from dropstone_plugins.providers.shared.route import endpoint, request_headers
from dropstone_plugins.providers.shared.wire import Format, Reader

CONNECT_SECONDS = 10
SILENCE_SECONDS = 600
DRAIN_SECONDS = 0.5
PLAIN_BODY_LIMIT = 1024 * 1024
# By the bytes, which may be very few: servers label streams as plain text, and errors as streams.
STREAM_START = re.compile(rb"\s*(\xef|:|data|event|id|retry|[a-z]{0,4}$)")


async def attempt(client: httpx.AsyncClient, format: Format, body: bytes) -> Reader:
    """Raises `Failure` unless the whole reply arrives."""
    url = httpx.URL(endpoint(format.model.api, format.route.url, format.path))
    headers = {"content-type": "application/json", "content-length": str(len(body))}
    headers |= request_headers(format.model.api, format.route)
    # A server on this machine may need any time to read a long prompt, and cannot vanish unnoticed.
    silence = format.route.timeout or (None if is_loopback(url.host) else SILENCE_SECONDS)
    timeout = httpx.Timeout(silence, connect=CONNECT_SECONDS)
    reader, where = format.reader(), url.netloc.decode()
    try:
        async with client.stream("POST", url, content=_once(body), headers=headers, timeout=timeout) as response:
            await _receive(response, reader, format.request)
    except httpx.ReadTimeout:
        raise Silent(f"{where} sent nothing for {silence:g} s") from None
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
        raise Unreachable(f"cannot connect to {where}: {str(error) or 'timed out'}") from None
    except (httpx.HTTPError, OSError) as error:
        if not reader.ended:
            raise Cut(f"the connection broke: {str(error) or type(error).__name__}") from None
    if not reader.ended:
        raise Cut("the stream ended early")
    return reader


async def _once(body: bytes) -> AsyncIterator[bytes]:
    """httpx keeps a request in a reference cycle, where bytes would outstay it by many steps."""
    yield body


async def _receive(response: httpx.Response, reader: Reader, request: ModelRequest) -> None:
    async with aclosing(response.aiter_bytes()) as chunks:  # type: ignore[type-var]
        if not response.is_success:
            raise Failure(await _plain_body(chunks), response.status_code, response.headers)
        start = await anext(chunks, b"")
        if not STREAM_START.match(start):
            text = await _plain_body(chunks, start)
            with suppress(Cut):
                await _deliver([text], reader, request)
            if not reader.ended:
                raise NotAStream(f"the answer is not a model's stream: {text[:200]}")
        else:
            await _follow(start, chunks, reader, request)


async def _plain_body(chunks: AsyncIterator[bytes], start: bytes = b"") -> str:
    body = bytearray(start)
    while len(body) < PLAIN_BODY_LIMIT and (chunk := await anext(chunks, b"")):
        body += chunk
    return body.decode(errors="replace")


async def _follow(chunk: bytes, chunks: AsyncIterator[bytes], reader: Reader, request: ModelRequest) -> None:
    events = SseReader()
    while chunk:
        try:
            complete = events.feed(chunk)
        except ValueError as error:
            raise NotAStream(str(error)) from None
        await _deliver(complete, reader, request)
        if reader.closed:
            with anyio.move_on_after(DRAIN_SECONDS):  # Only a connection that was read to its end is used again.
                await _plain_body(chunks)
            return
        chunk = await anext(chunks, b"")
    await _deliver(events.close(), reader, request)


async def _deliver(events: list[str], reader: Reader, request: ModelRequest) -> None:
    """What arrived together is shown together."""
    shown = len(reader.deltas)
    for data in filter(str.strip, events):
        take(reader, data)
    for reasoning, deltas in groupby(reader.deltas[shown:], lambda delta: delta.reasoning):
        await request.emit(Delta("".join(delta.text for delta in deltas), reasoning))


def take(reader: Reader, data: str) -> None:
    """Give one event to a reader. Whatever is wrong with it is a `Failure`."""
    try:
        event = {"type": "[DONE]"} if data.strip() == "[DONE]" else json.loads(data, strict=False)
        if event.get("error") or event.get("type") == "error":
            raise Failure.in_stream(event.get("error") or event)
        reader.feed(event)
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        raise Cut(f"the server sent a malformed event: {data[:200]}") from None
