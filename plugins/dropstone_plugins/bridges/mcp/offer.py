"""Which tools a session's model is offered, and what it is told of the rest."""

from dataclasses import replace

from dropstone import Session, Tool
from dropstone_plugins.bridges.mcp.hub import Entry, Hub, hub_of
from dropstone_plugins.bridges.mcp.lookup import lookup_tools, names_in_brief
from dropstone_plugins.bridges.mcp.settings import CALL_TOOL, SEARCH_TOOL
from dropstone_plugins.common.tokens import tool_tokens

WINDOW_SHARE = 0.1
TOOL_LIMIT = 100  # OpenAI refuses a request with more than 128 tools in all.
INSTRUCTION_CHARACTERS = 2000


class Offer:
    """The offer is made once, since the start of a request must not change. Later tools are hidden and announced."""

    def __init__(self) -> None:
        self._catalog: dict[str, Entry] | None = None  # as the session last saw it
        self._offered: dict[str, Entry] = {}
        self._outdated: set[str] = set()  # offered, then changed or removed
        self._notices: dict[str, str] = {}

    async def tools(self, session: Session) -> list[Tool]:
        hub = hub_of(session)
        await hub.ready.wait()
        if self._catalog is None and (catalog := hub.catalog):
            room = (await session.model()).context * WINDOW_SHARE
            if len(catalog) <= TOOL_LIMIT and sum(tool_tokens(it.tool) for it in catalog.values()) <= room:
                self._offered = catalog
        self._catalog = catalog = hub.catalog
        self._outdated |= {name for name, it in self._offered.items() if not _same(it, catalog.get(name))}
        self._notices = {f"mcp:{name}": self._notice(hub, name) for name in hub.servers}
        return lookup_tools() + [replace(it.tool, hidden=self._is_hidden(name)) for name, it in catalog.items()]

    async def announce_changes(self, session: Session) -> None:
        if self._catalog is not hub_of(session).catalog:
            session.refresh_tools()
            await session.tools()
        for topic, text in self._notices.items():
            if text or topic in session.history.notices:
                await session.announce(topic, text or f"The earlier notice on {topic} no longer applies.")

    def _is_hidden(self, name: str) -> bool:
        return name not in self._offered or name in self._outdated

    def _notice(self, hub: Hub, server: str) -> str:
        hidden = [name for name, it in hub.catalog.items() if it.server == server and self._is_hidden(name)]
        gone = sorted(name for name in self._outdated - hub.catalog.keys() if self._offered[name].server == server)
        lines = []
        if hidden:
            usage = f"Get their current parameters with {SEARCH_TOOL} and run them with {CALL_TOOL}"
            lines.append(f"The MCP server {server} has these tools on demand. {usage}: {names_in_brief(hidden)}")
        if gone:
            lines.append(f"The MCP server {server} no longer has: {names_in_brief(gone)}")
        if instructions := hub.servers[server].listing.instructions.strip():
            lines.append(f"The MCP server {server} says of itself:\n{instructions[:INSTRUCTION_CHARACTERS]}")
        return "\n".join(lines)


def _same(old: Entry, new: Entry | None) -> bool:
    return new is not None and (old.tool.description, old.tool.schema) == (new.tool.description, new.tool.schema)
