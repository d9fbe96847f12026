"""`dropstone mcp [list|login|logout]`."""

from typing import Annotated, Literal

import typer

from dropstone import Alert, App, Event, Options, hookimpl
from dropstone_plugins.bridges.mcp.hub import hub_of
from dropstone_plugins.bridges.mcp.manage import manage, overview
from dropstone_plugins.common.console import say, warn


class _Guide:
    """Shows where to sign in. Servers' warnings are left out, since the listing has them."""

    @hookimpl
    def ui_render(self, event: Event) -> None:
        if isinstance(event, Alert) and event.level == "info":
            warn(event.text)


async def mcp(
    ctx: typer.Context,
    action: Annotated[Literal["list", "login", "auth", "logout"], typer.Argument(help="auth is login.")] = "list",
    name: Annotated[str, typer.Argument(help="The server to sign in to or out of.", show_default=False)] = "",
) -> int:
    """List MCP servers, or sign in to one. The list exits with 1 if a server is not available."""
    app: App = ctx.obj
    await app.enter(Options())
    app.config.check(await app.settings())
    for warning in app.take_warnings():
        warn(warning)
    with app.hooks.attached(_Guide(), "mcp guide"):
        async with app.open_session() as session:
            if action != "list":
                say(await manage(session, f"{action} {name}"))
                return 0
            servers = hub_of(session).servers.values()
            for server in servers:
                await server.settle()
            say(overview(session))
            return int(any(server.problem for server in servers))
