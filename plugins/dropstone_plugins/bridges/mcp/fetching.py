"""Reading a server's lists, page by page and forgiving their faults."""

from collections.abc import Awaitable, Callable
from typing import Any

from mcp import Client, MCPError, types

from dropstone import Json, ToolError
from dropstone_plugins.bridges.mcp.listing import Listing, PromptListing, ToolListing
from dropstone_plugins.bridges.shared.schemas import repair_schema

LIST_LIMIT = 10_000


async def fetch_listing(client: Client) -> Listing:
    can = client.server_capabilities
    tools = await all_pages(client.list_tools, "tools") if can.tools else []
    prompts = await all_pages(client.list_prompts, "prompts") if can.prompts else []
    return Listing(
        [_tool_listing(it) for it in _by_name(tools)],
        [_prompt_listing(it) for it in _by_name(prompts)],
        can.resources is not None,
        client.instructions or "",
    )


async def all_pages(fetch: Callable[..., Awaitable[Any]], field: str) -> list[Any]:
    items: list[Any] = []
    cursor, seen = None, set[str | None]()
    while cursor not in seen:
        seen.add(cursor)
        try:
            page = await fetch(cursor=cursor)
        except MCPError as error:
            if error.code == types.METHOD_NOT_FOUND:  # Servers declare more than they implement.
                break
            raise
        items += getattr(page, field)
        cursor = page.next_cursor or None
        if max(len(items), len(seen)) > LIST_LIMIT:
            raise ToolError(f"It lists more than {LIST_LIMIT:,} {field}.")
    return items


def _by_name(items: list[Any]) -> list[Any]:
    """In an order that holds from run to run, so that providers' caches hit on resume."""
    return sorted({it.name: it for it in items}.values(), key=lambda it: it.name)


def _tool_listing(tool: types.Tool) -> ToolListing:
    return ToolListing(tool.name, tool.description or tool.title or "", repair_schema(tool.input_schema))


def _prompt_listing(prompt: types.Prompt) -> PromptListing:
    arguments = {it.name: bool(it.required) for it in prompt.arguments or ()}
    return PromptListing(prompt.name, prompt.description or prompt.title or "", arguments)


async def tolerate_faulty_tools(message: Any, send: Callable[[Any], Awaitable[Json]]) -> Json:
    """Middleware that runs ahead of the SDK's validation, which refuses a whole list for one faulty tool."""
    answer = await send(message)
    if message.method != "tools/list" or not isinstance(answer.get("tools"), list):
        return answer
    named = [it for it in answer["tools"] if isinstance(it, dict) and isinstance(it.get("name"), str)]
    return answer | {"tools": [_well_formed(it) for it in named]}


def _well_formed(tool: Json) -> Json:
    texts = {key: tool[key] for key in ("name", "title", "description") if isinstance(tool.get(key), str)}
    # A sound schema stays as it is for now, because the SDK reads annotations in it that a repair drops.
    schema = tool.get("inputSchema")
    return texts | {"inputSchema": schema if _is_sound(schema) else repair_schema(schema)}


def _is_sound(schema: object) -> bool:
    if not isinstance(schema, dict) or schema.get("type") != "object":
        return False
    properties, required = schema.get("properties", {}), schema.get("required", [])
    described = isinstance(properties, dict) and all(isinstance(it, dict) for it in properties.values())
    return described and isinstance(required, list) and all(isinstance(it, str) for it in required)
