"""Two small tools that never change, through which the model finds and runs any number of others."""

import json
import math
import re
from typing import Annotated

from dropstone import Access, Json, Tool, ToolCall, ToolError, ToolInput, ToolResult, call_tool
from dropstone_plugins.bridges.mcp.hub import hub_of
from dropstone_plugins.bridges.mcp.settings import CALL_TOOL, SEARCH_TOOL
from dropstone_plugins.bridges.shared.schemas import repair_schema

MATCHES_IN_FULL = 5
NAMES_SHOWN = 40


def lookup_tools() -> list[Tool]:
    search = Tool(mcp_search, SEARCH_TOOL, access=_subject, read_only=True, default="allow", parallel=True)
    # It does nothing itself: Plan mode, the rules and undo all meet the call that it passes on.
    call = Tool(mcp_call, CALL_TOOL, access=_subject, read_only=True, default="allow")
    call.schema = repair_schema(call.schema)
    return [search, call]


async def mcp_search(call: ToolInput, query: Annotated[str, "A tool's name, or keywords"]) -> str:
    """Find MCP tools and get their parameters."""
    tools = {name: it.tool for name, it in hub_of(call.session).catalog.items()}
    found = [tools[query]] if query in tools else _ranked(list(tools.values()), query)
    if not found:
        return f"No MCP tool matches. {f'The tools are: {names_in_brief(list(tools))}' if tools else 'There are none.'}"
    blocks = [f"{it.name}: {it.description}\nParameters: {json.dumps(it.schema)}" for it in found[:MATCHES_IN_FULL]]
    if others := [it.name for it in found[MATCHES_IN_FULL:]]:
        blocks.append(f"Other matches: {names_in_brief(others)}")
    return "\n\n".join(blocks)


async def mcp_call(call: ToolInput, name: str, arguments: Json | None = None) -> ToolResult:
    """Run an MCP tool that mcp_search found."""
    if name not in hub_of(call.session).catalog:
        raise ToolError(f"There is no MCP tool named {name!r}. Find one with {SEARCH_TOOL}.")
    if name not in await call.session.tools():  # It arrived during this step.
        call.session.refresh_tools()
    result = await call_tool(call.session, ToolCall(call.call_id, name, json.dumps(arguments or {})))
    result.display["title"] = f"{name} {result.display.get('title', '')}".strip()
    return result


def names_in_brief(names: list[str]) -> str:
    more = len(names) - NAMES_SHOWN
    return ", ".join(names[:NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")


def _subject(call: ToolInput) -> Access:
    return Access(subject=call.args.get("name") or call.args.get("query", ""))


def _ranked(tools: list[Tool], query: str) -> list[Tool]:
    """Best first. A word counts for more in a name than in a description, and the fewer tools have it."""
    texts = [(it.name.lower(), it.description.lower()) for it in tools]
    scores = [0.0] * len(tools)
    for word in {it.removesuffix("s") or it for it in re.findall(r"[^\W_]+", query[:500].lower())}:
        hits = [2 * (word in name) + (word in description) for name, description in texts]
        rarity = math.log(1 + len(hits) / max(1, len(hits) - hits.count(0)))
        scores = [score + hit * rarity for score, hit in zip(scores, hits, strict=True)]
    ranked = sorted(zip(scores, tools, strict=True), key=lambda it: (-it[0], len(it[1].name)))
    return [tool for score, tool in ranked if score]
