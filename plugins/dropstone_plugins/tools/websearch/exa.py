"""Exa's MCP endpoint. It is stateless, so one `tools/call` request is the whole conversation."""

import json
import re
from contextlib import aclosing

from dropstone import Json, Session, ToolError
from dropstone_plugins.common.http import httpx
from dropstone_plugins.common.sse import SseReader
from dropstone_plugins.tools.shared.web import exchange, limited_chunks, read_body, status_line

SECONDS = 30
KEY_ADVICE = 'An Exa key in "websearch": {"apiKey": ...} raises the limit; SearXNG is the self-hosted choice.'
_LIMIT_ERROR = re.compile(r"rate.?limit|too many requests|\b429\b", re.I)
_LIMIT_NOTICE = re.compile(r"You.ve hit Exa.s .{0,20}rate limit")  # It can come as an ordinary result.


async def search(session: Session, url: httpx.URL, query: str, count: int, key: str) -> str:
    params = {"name": "web_search_exa", "arguments": {"query": query, "numResults": count}}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    if not (key.isascii() and key.isprintable()):  # The error of httpx would quote it.
        raise ToolError("The setting websearch.apiKey holds characters that no key has.")
    headers = {"accept": "application/json, text/event-stream"} | ({"x-api-key": key.strip()} if key else {})
    async with exchange(session, "POST", url, SECONDS, headers, request) as response:
        if not response.is_success:
            refused = "Check the setting websearch.apiKey."
            advice = {429: KEY_ADVICE, 401: refused, 402: refused}.get(response.status_code, "")
            raise ToolError(f"The search did not run. {status_line(response)} {advice}".strip())
        try:
            return _text(await _reply(response))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise ToolError(
                f"The search failed: {url.host} did not answer as Exa does. Check websearch.url."
            ) from error


async def _reply(response: httpx.Response) -> Json:
    if "text/event-stream" not in response.headers.get("content-type", ""):
        return dict(json.loads(await read_body(response)))
    reader = SseReader()
    async with aclosing(limited_chunks(response)) as chunks:
        async for chunk in chunks:
            if reply := _find_reply(reader.feed(chunk)):  # The stream may stay open after it.
                return reply
    return _find_reply(reader.close())


def _find_reply(events: list[str]) -> Json:
    return next((it for it in map(json.loads, events) if "result" in it or "error" in it), {})


def _text(reply: Json) -> str:
    if error := reply.get("error"):
        raise _failure(str(error["message"]))
    result = reply["result"]
    text = "\n\n".join(part["text"] for part in result["content"] if part["type"] == "text").strip()
    if _LIMIT_NOTICE.match(text) or (result.get("_meta") or {}).get("ai.exa/rateLimited"):
        raise _failure("rate limit")
    if result.get("isError"):
        raise _failure(text)
    return text


def _failure(message: str) -> ToolError:
    if _LIMIT_ERROR.search(message):
        return ToolError(f"The search did not run: Exa's rate limit was reached. {KEY_ADVICE}")
    return ToolError(f"The search failed: {message[:500]}")
