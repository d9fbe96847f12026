"""One HTTP request with a deadline and a size limit, whose failures are worded for the model."""

import gzip
import io
import re
import zlib
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import anyio

from dropstone import Session, ToolError
from dropstone_plugins.common.http import http_client, httpx

SIZE_LIMIT = 5 * 1024 * 1024
TOO_LARGE = "The response is larger than the limit of 5 MiB."


def web_url(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text.strip())
        is_host = re.fullmatch(rb"[\w.:-]+", url.raw_host) and 0 <= (url.port or 0) <= 65535
        valid = url.scheme in ("http", "https") and is_host
    except (httpx.InvalidURL, ValueError):
        valid = False
    if not valid:
        raise ToolError(f"{text[:200]!r} is not a valid http:// or https:// URL.")
    return url


@asynccontextmanager
async def exchange(
    session: Session, method: str, url: httpx.URL, seconds: float, headers: dict[str, str], json: Any = None
) -> AsyncIterator[httpx.Response]:
    """A response whose body is still to be read. The deadline covers the block, so a trickle cannot outlast it."""
    host, headers = url.netloc.decode(), {"accept-encoding": "gzip"} | headers
    try:
        with anyio.fail_after(seconds):
            async with http_client(session).stream(method, url, headers=headers, json=json, timeout=None) as response:
                yield response
    except TimeoutError:
        raise ToolError(f"The request to {host} timed out after {seconds:.3g} s.") from None
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        raise ToolError(f"The request to {host} failed: {str(error) or type(error).__name__}") from error


async def limited_chunks(response: httpx.Response) -> AsyncGenerator[bytes]:
    """The body, uncompressed. httpx would inflate a chunk to any size before it could be counted."""
    length = response.headers.get("content-length", "")
    if length.isdecimal() and int(length) > SIZE_LIMIT:
        raise ToolError(TOO_LARGE)
    encoding = response.headers.get("content-encoding", "identity").lower()
    packed = bytearray()
    async for chunk in response.aiter_raw():
        if response.num_bytes_downloaded > SIZE_LIMIT:
            raise ToolError(TOO_LARGE)
        if encoding in ("gzip", "x-gzip", "deflate", "br", "zstd"):
            packed += chunk
        else:
            yield chunk
    if packed:
        yield _inflate(bytes(packed), encoding)


async def read_body(response: httpx.Response) -> bytes:
    return b"".join([chunk async for chunk in limited_chunks(response)])


def _inflate(packed: bytes, encoding: str) -> bytes:
    try:
        if encoding == "deflate":
            body = zlib.decompressobj().decompress(packed, SIZE_LIMIT + 1)
        else:
            body = gzip.GzipFile(fileobj=io.BytesIO(packed)).read(SIZE_LIMIT + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise ToolError(f"The response is compressed with {encoding}, and cannot be unpacked.") from error
    if len(body) > SIZE_LIMIT:
        raise ToolError(TOO_LARGE)
    return body


def status_line(response: httpx.Response) -> str:
    """What went wrong. A rate limit is named as one, with the wait if the server gives it."""
    line = f"{response.url.netloc.decode()} answered HTTP {response.status_code} {response.reason_phrase}".strip()
    if response.has_redirect_location:
        return f"{line}, pointing to {response.headers['location'].partition('?')[0][:200]}."
    if response.status_code != httpx.codes.TOO_MANY_REQUESTS:
        return f"{line}."
    wait = response.headers.get("retry-after", "")[:40]
    return f"{line}: a rate limit." + (f" Retry after {wait}{' s' * wait.isdecimal()}." if wait else "")
