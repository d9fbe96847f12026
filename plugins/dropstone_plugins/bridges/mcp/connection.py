"""Speaking MCP with one server, through the SDK. Importing this module takes most of a second."""

import logging
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress

import anyio
import httpx2
import importlib_metadata
from mcp import Client, MCPError, types
from mcp.client.oauth import AuthorizationRequiredError, OAuthError
from mcp.client.session import MessageHandlerFnT
from mcp.client.subscriptions import ListenNotSupportedError, SubscriptionLost
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError
from pydantic import ValidationError

from dropstone import Json, ToolError, ToolInput, ToolResult, sole_cause
from dropstone_plugins.bridges.mcp.content import as_result, resource_line, tool_result
from dropstone_plugins.bridges.mcp.errors import ConnectionLost, SessionExpired, SignInNeeded
from dropstone_plugins.bridges.mcp.fetching import all_pages, fetch_listing, tolerate_faulty_tools
from dropstone_plugins.bridges.mcp.listing import Listing
from dropstone_plugins.bridges.mcp.transports import Http, Stdio

RELISTEN_SECONDS = 1
CHANGES = (types.ToolListChangedNotification, types.PromptListChangedNotification)


class Connection:
    """Each request has `seconds` to be answered, and fails with a `ToolError`."""

    def __init__(self, client: Client, link: Stdio | Http, seconds: float) -> None:
        self._client, self._link, self._seconds = client, link, seconds

    async def listing(self) -> Listing:
        with self._request():
            return await fetch_listing(self._client)

    async def call_tool(self, name: str, arguments: Json, call: ToolInput) -> ToolResult:
        async def on_progress(progress: float, total: float | None, message: str | None) -> None:
            limit.deadline = anyio.current_time() + self._seconds
            await call.progress(f"{message or f'{progress:g}' + (f' of {total:g}' if total else '')}\n")

        with self._request() as limit:
            return tool_result(await self._client.call_tool(name, arguments, progress_callback=on_progress))

    async def list_resources(self) -> ToolResult:
        with self._request():
            resources = await all_pages(self._client.list_resources, "resources")
            templates = await all_pages(self._client.list_resource_templates, "resource_templates")
        lines = [resource_line(it.uri, it.name, it.description) for it in resources]
        lines += [resource_line(it.uri_template, it.name, it.description) for it in templates]
        return ToolResult("\n".join(lines) or "The server lists no resources.")

    async def read_resource(self, uri: str) -> ToolResult:
        with self._request():
            return as_result((await self._client.read_resource(uri)).contents)

    async def get_prompt(self, name: str, arguments: dict[str, str]) -> ToolResult:
        with self._request():
            return as_result(it.content for it in (await self._client.get_prompt(name, arguments)).messages)

    async def subscribe(self, on_change: Callable[[], None]) -> None:
        """From the 2026 revision of the protocol on, a server tells of changes only while it is asked to."""
        with suppress(ListenNotSupportedError, MCPError, OAuthError):
            while True:
                with suppress(SubscriptionLost):
                    async with self._client.listen(tools_list_changed=True, prompts_list_changed=True) as changes:
                        on_change()  # Any that came before this were missed.
                        async for _ in changes:
                            on_change()
                    return
                await anyio.sleep(RELISTEN_SECONDS)

    @contextmanager
    def _request(self) -> Iterator[anyio.CancelScope]:
        with _explained(self._link), anyio.move_on_after(self._seconds) as limit:
            yield limit
        if limit.cancelled_caught:
            raise ToolError(f'No answer came within {self._seconds:g} s, the "timeout" of this server.')


@asynccontextmanager
async def connect(link: Stdio | Http, seconds: float, on_change: Callable[[], None]) -> AsyncIterator[Connection]:
    async def on_message(message: object) -> None:
        if isinstance(message, CHANGES):
            on_change()

    for name in ("mcp", "client"):  # With no handler, the SDK's logs would print tracebacks over the screen.
        if not (logger := logging.getLogger(name)).handlers:
            logger.addHandler(logging.NullHandler())
    with _explained(link):
        async with AsyncExitStack() as held:
            # The handshake goes first, because many servers hang or crash at the newer way to open.
            try:
                client = await held.enter_async_context(_client(link, "legacy", on_message))
            except Exception as error:
                if not _wants_newer_protocol(sole_cause(error)):
                    raise
                client = await held.enter_async_context(_client(link, "auto", on_message))
            yield Connection(client, link, seconds)


def _client(link: Stdio | Http, mode: str, on_message: MessageHandlerFnT) -> Client:
    return Client(
        link.open(),
        mode=mode,
        client_info=types.Implementation(name="dropstone", version=importlib_metadata.version("dropstone")),
        message_handler=on_message,
        middleware=[tolerate_faulty_tools],
        validate_tool_results=False,  # The tool has run by then, and the model can read an imperfect result.
    )


def _wants_newer_protocol(error: BaseException) -> bool:
    return isinstance(error, MCPError) and not isinstance(error, ConnectionClosedError)


@contextmanager
def _explained(link: Stdio | Http) -> Iterator[None]:
    try:
        yield
    except Exception as group:
        match error := sole_cause(group):
            case AuthorizationRequiredError():
                scopes = " ".join(error.challenge.scopes) if error.challenge else ""
                raise SignInNeeded(f"It needs a sign-in{scopes and f' for {scopes}'}.", error.challenge) from group
            case SessionNotFoundError():
                raise SessionExpired("It has forgotten this connection.") from group
            case ConnectionClosedError():
                raise ConnectionLost("The connection ended before the answer came.") from group
            case MCPError() | OAuthError():
                raise ToolError(f"{error}{link.detail() if isinstance(link, Http) else ''}") from group
            case httpx2.HTTPError():
                raise ToolError(f"Cannot reach it: {str(error) or type(error).__name__}.") from group
            case ValidationError():
                problem = error.errors()[0]
                place = ".".join(map(str, problem["loc"]))
                raise ToolError(f"Its answer is not valid MCP. {place}: {problem['msg']}") from group
        raise error from error.__cause__
