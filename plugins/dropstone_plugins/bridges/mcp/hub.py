"""All the servers of a session and its subagents, and their tools under names that never clash."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated, NamedTuple

import anyio

from dropstone import Alert, Session, Tool, ToolInput, ToolResult
from dropstone_plugins.bridges.mcp.listing import ToolListing
from dropstone_plugins.bridges.mcp.names import legal, unique_name, with_legal_arguments
from dropstone_plugins.bridges.mcp.server import Server, load_sdk
from dropstone_plugins.bridges.mcp.settings import CALL_TOOL, SEARCH_TOOL, SERVERS, has_servers
from dropstone_plugins.bridges.shared.access import access_by_arguments

PATIENCE_SECONDS = 5


class Entry(NamedTuple):
    """A tool, and the name of the server that has it."""

    server: str
    tool: Tool


class Hub:
    """`catalog` is replaced, never changed, so holding the old one tells whether there is news."""

    def __init__(self) -> None:
        self.servers: dict[str, Server] = {}
        self.catalog: dict[str, Entry] = {}
        self.ready = anyio.Event()  # Every server has connected or failed, or has had its time.
        self._names: dict[tuple[str, str | None], str] = {}  # An approval of a name must not pass to another tool.
        self._taken = {SEARCH_TOOL, CALL_TOOL, "bash_job"}

    def start(self, session: Session) -> None:
        self._taken |= session.app.plugins.keys()  # Every other bundled tool has its plugin's name.
        for name, settings in session.app.config[SERVERS].items():
            if settings.enabled:
                self.servers[name] = Server(session, name, settings, self._rebuild)
        session.tasks.start_soon(self._wait_for_servers, session)

    async def _wait_for_servers(self, session: Session) -> None:
        with suppress(Exception):  # Each server reports it.
            await load_sdk()
        with anyio.move_on_after(PATIENCE_SECONDS):
            for server in self.servers.values():
                await server.settle()
        for name in [name for name, server in self.servers.items() if server.starting]:
            await session.emit(Alert(f"MCP server {name} is slow to start. Its tools will be added when it is ready."))
        self.ready.set()

    def _rebuild(self) -> None:
        self.catalog = {tool.name: Entry(name, tool) for name, it in self.servers.items() for tool in self._tools(it)}

    def _tools(self, server: Server) -> Iterator[Tool]:
        # `a_b` keeps its name when there is also an `a.b`.
        for listing in sorted(server.listing.tools, key=lambda it: legal(it.name) != it.name):
            yield _server_tool(server, listing, self._name(server, listing.name))
        if server.listing.has_resources:
            yield _resource_tool(server, self._name(server, None))

    def _name(self, server: Server, tool: str | None) -> str:
        if (key := (server.name, tool)) not in self._names:
            self._names[key] = unique_name(f"{server.name}_{'resources' if tool is None else tool}", self._taken)
            self._taken.add(self._names[key])
        return self._names[key]


def hub_of(session: Session) -> Hub:
    """Its servers start now, if they have not."""
    hub = session.root.state(Hub)
    if not hub.servers and has_servers(session.app):
        hub.start(session.root)
    return hub


def _server_tool(server: Server, listing: ToolListing, name: str) -> Tool:
    schema, originals = with_legal_arguments(listing.schema)

    async def run(call: ToolInput) -> ToolResult:
        sendable = json.loads(json.dumps(call.args, ensure_ascii=False).encode(errors="replace"))  # No half emoji.
        arguments = {originals.get(key, key): value for key, value in sendable.items()}
        return await server.request(lambda connection: connection.call_tool(listing.name, arguments, call))

    description, alias = listing.description or listing.name, f"{server.name}_{listing.name}"
    return Tool(run, name, description, access_by_arguments, parameters=schema, alias=alias)


def _resource_tool(server: Server, name: str) -> Tool:
    async def run(uri: Annotated[str, "Omit to list them"] = "") -> ToolResult:
        return await server.request(lambda it: it.read_resource(uri) if uri else it.list_resources())

    return Tool(
        run,
        name,
        f"List or read the resources of the MCP server {server.name}.",
        access_by_arguments,
        alias=f"{server.name}_resources",
    )
