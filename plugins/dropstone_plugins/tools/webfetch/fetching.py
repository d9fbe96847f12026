"""Fetch a URL, and follow its redirects as far as the rules allow."""

import json
from contextlib import suppress
from dataclasses import replace

import anyio
import anyio.to_thread

from dropstone import Access, ToolCall, ToolError, ToolInput, ToolResult, call_tool, judge
from dropstone_plugins.common.http import httpx
from dropstone_plugins.tools.shared.web import exchange, read_body, status_line, web_url
from dropstone_plugins.tools.webfetch.content import present

HOP_LIMIT = 10
LONGEST_SECONDS = 120
ERROR_EXCERPT = 1000
ACCEPT = {
    "markdown": "text/markdown, text/html;q=0.9, */*;q=0.8",
    "text": "text/plain, text/html;q=0.9, */*;q=0.8",
    "html": "text/html, */*;q=0.8",
}


class _Hops(dict[str, int]):
    """How many redirects each call has followed, while it goes on as a nested call."""


async def fetch(call: ToolInput, address: str, form: str, seconds: float) -> ToolResult:
    if not seconds > 0:
        raise ToolError("`timeout` must be a positive number of seconds.")
    url, deadline = web_url(address), anyio.current_time() + min(seconds, LONGEST_SECONDS)
    for hops in range(call.session.state(_Hops).get(call.call_id, 0), HOP_LIMIT + 1):
        async with exchange(call.session, "GET", url, _left(deadline), {"accept": ACCEPT[form]}) as response:
            if not response.next_request:
                result = await _read(response, form)
                result.output = f"Redirected to {url}\n\n" * bool(hops) + result.output
                return result
        url, previous = web_url(str(response.next_request.url)), url
        if not await _covered(call, previous, url) and hops < HOP_LIMIT:
            return await _call_again(call, {"url": str(url), "format": form, "timeout": _left(deadline)}, hops + 1)
    raise ToolError(f"Gave up after {HOP_LIMIT} redirects. The next was to {url}")


def _left(deadline: float) -> float:
    return max(deadline - anyio.current_time(), 0.001)


async def _covered(call: ToolInput, old: httpx.URL, new: httpx.URL) -> bool:
    """Whether a call's approval covers a redirect: to the same host, no less secure, and under the same answer."""
    if new.netloc != old.netloc or (old.scheme, new.scheme) == ("https", "http"):
        return False
    answer = await judge(replace(call, args=call.args | {"url": str(new)}, access=Access(url=str(new))))
    return answer[0] == "allow" or answer == await judge(call)


async def _call_again(call: ToolInput, args: dict[str, object], hops: int) -> ToolResult:
    """Go through every hook and approval again. The id stays, so that a UI shows one call."""
    followed = call.session.state(_Hops)
    followed[call.call_id] = hops
    try:
        result = await call_tool(call.session, ToolCall(call.call_id, call.tool, json.dumps(args)))
    finally:
        followed.pop(call.call_id, None)
    if result.error and not result.output.startswith("Redirected to "):
        result.output = f"Redirected to {args['url']}\n\n{result.output}"
    return result


async def _read(response: httpx.Response, form: str) -> ToolResult:
    if response.is_success:
        return await _present(response, await read_body(response), form)
    excerpt = ""
    with suppress(ToolError):  # The status matters more than a body that cannot be shown.
        if body := await read_body(response):
            excerpt = (await _present(response, body, "text")).output[:ERROR_EXCERPT]
    return ToolResult(f"{status_line(response)}\n{excerpt}".strip(), error=True)


async def _present(response: httpx.Response, body: bytes, form: str) -> ToolResult:
    return await anyio.to_thread.run_sync(present, response, body, form, abandon_on_cancel=True)
