"""The editor's own MCP servers, as one more layer of settings."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from acp import schema

from dropstone import App, Config, Json, Layer

McpServers = Sequence[Any] | None


def add_servers(app: App, servers: McpServers) -> None:
    """A name that the settings already have stays theirs: merged, one server would get the other's tokens."""
    configured, added = app.config.merged.get("mcp"), {}
    for server in servers or ():
        if (entry := _entry(server)) is None:
            app.warnings.append(f"The editor's MCP server {server.name} is left out: use stdio or streamable HTTP.")
        elif isinstance(configured, dict) and server.name in configured:
            app.warnings.append(f"The editor's MCP server {server.name} is left out: your settings have that name.")
        else:
            added[server.name] = entry
    if added:
        layer = Layer(Path("the editor's settings"), "user", {"mcp": added})
        app.config = Config([layer, *app.config.layers], app.warnings)


def _entry(server: object) -> Json | None:
    if isinstance(server, schema.McpServerStdio):
        environment = {it.name: it.value for it in server.env}
        return {"type": "local", "command": [server.command, *server.args], "environment": environment}
    if isinstance(server, schema.HttpMcpServer):
        return {"type": "remote", "url": server.url, "headers": {it.name: it.value for it in server.headers}}
    return None
