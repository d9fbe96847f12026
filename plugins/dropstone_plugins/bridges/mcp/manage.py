"""What `/mcp` and `dropstone mcp` do."""

from dropstone import ConfigError, DropstoneError, Session
from dropstone_plugins.bridges.mcp.hub import hub_of
from dropstone_plugins.bridges.mcp.server import Server, load_sdk
from dropstone_plugins.bridges.mcp.settings import SERVERS

NONE_CONFIGURED = """No MCP server is configured. Add one to dropstone.json:
  "mcp": {"docs": {"type": "remote", "url": "https://example.com/mcp"}}"""


async def manage(session: Session, words: str) -> str:
    action, _, name = words.strip().partition(" ")
    if action in ("", "list"):
        if not session.app.options.interactive and hub_of(session).servers:
            await hub_of(session).ready.wait()
        return overview(session)
    actions = {"login": _login, "auth": _login, "logout": _logout, "restart": _restart}
    if action not in actions:
        raise ConfigError("Usage: /mcp [login|logout|restart NAME]")
    return await actions[action](session, _find(session, name.strip()))


def overview(session: Session) -> str:
    servers, names = hub_of(session).servers, list(session.app.config[SERVERS])
    width = max(map(len, names), default=0)
    lines = [f"{name:{width}}  {_status(servers[name]) if name in servers else 'disabled'}" for name in names]
    return "\n".join(line.replace("\n", "\n  " + " " * width) for line in lines) or NONE_CONFIGURED


async def _login(session: Session, server: Server) -> str:
    await server.settle()  # Its refusal says where to sign in.
    await load_sdk()
    from dropstone_plugins.bridges.mcp.oauth import sign_in

    await sign_in(session, server.name, server.settings, server.challenge)
    server.challenge = None
    return f"Signed in. {await _restart(session, server)}"


async def _logout(session: Session, server: Server) -> str:
    await load_sdk()
    from dropstone_plugins.bridges.mcp.oauth import sign_out

    await sign_out(session.app, server.name, server.settings)
    return f"Signed out of {server.name}."


async def _restart(session: Session, server: Server) -> str:
    await server.restart()
    if server.problem:
        raise DropstoneError(f"{server.name} is {_status(server)}")
    return f"{server.name} is {_status(server)}."


def _find(session: Session, name: str) -> Server:
    servers = hub_of(session).servers
    if not name and len(servers) == 1:
        return next(iter(servers.values()))
    if name not in servers:
        raise ConfigError(f"Name an enabled MCP server: {', '.join(servers)}." if servers else overview(session))
    return servers[name]


def _status(server: Server) -> str:
    if server.starting:
        return "starting"
    if server.problem:
        return f"not available. {server.problem}"
    listing = server.listing
    prompts = f", {_counted(len(listing.prompts), 'prompt')}" if listing.prompts else ""
    return f"connected: {_counted(len(listing.tools), 'tool')}{prompts}{', resources' if listing.has_resources else ''}"


def _counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"
