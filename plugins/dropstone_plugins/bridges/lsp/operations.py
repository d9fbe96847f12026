"""The nine operations of the `lsp` tool."""

from pathlib import Path
from typing import Any

from dropstone import Json, ToolError, ToolInput, ToolResult
from dropstone_plugins.bridges.lsp.listing import Listing, Place, in_order, locations, short, symbols
from dropstone_plugins.bridges.lsp.pool import slot_for
from dropstone_plugins.bridges.lsp.server import Server
from dropstone_plugins.bridges.lsp.settings import find_server, why_no_server
from dropstone_plugins.bridges.lsp.text import excerpt, has_bom, path_of, read_source, to_position
from dropstone_plugins.bridges.lsp.visibility import require_read, require_subject

LOCATION_METHODS = {
    "goToDefinition": "textDocument/definition",
    "goToImplementation": "textDocument/implementation",
    "findReferences": "textDocument/references",
}
STILL_LOADING = "[The server is still indexing, so this may be incomplete]"


async def answer(call: ToolInput, operation: str, file: Path, line: int, character: int, query: str) -> ToolResult:
    path, text = await _open(call, file)
    if not (found := find_server(call.session.app, file)):
        raise ToolError(why_no_server(call.session.app, file))
    params: Json = {"textDocument": {"uri": path.as_uri()}}
    nothing = "No symbols." if query or operation != "workspaceSymbol" else "No symbols. Give a name in `query`."
    if not operation.endswith("Symbol"):
        lines = text.split("\n")
        params["position"] = to_position(lines, line, character)
        nothing = f"No result. From that position the line reads: {excerpt(lines[line - 1][character - 1 :], 1)}"
    slot = slot_for(call.session, *found)
    with slot.guarded():
        async with slot.lock:
            server = await slot.current()
            server.documents.put(path, text)
            caveat = [] if await server.progress.idle() else [STILL_LOADING]
            places = await _places(server, operation, params, query)
            if _open_files_with_bom(server, places):
                places = await _places(server, operation, params, query)
            rows = await (_hover(server, params) if operation == "hover" else Listing(call, path).render(places))
    if operation == "hover" and rows:
        await _require_definitions(call, places, path)
    summary = f"{len(rows)} result{'s' * (len(rows) != 1)}"
    return ToolResult("\n".join((rows or [nothing]) + caveat), display={"summary": summary})


async def _open(call: ToolInput, file: Path) -> tuple[Path, str]:
    path = file.resolve()
    await require_subject(call, file)
    if path.is_dir():
        raise ToolError(f"{short(call, file)} is a folder. Give a source file: its type chooses the language server.")
    if (text := read_source(path)) is None:
        problem = "is not a readable file of at most 5 MiB" if path.exists() else "does not exist"
        raise ToolError(f"{short(call, file)} {problem}.")
    return path, text


async def _places(server: Server, operation: str, params: Json, query: str) -> list[Place]:
    request = server.connection.request
    match operation:
        case "hover":  # Its text is shown only if the file that it comes from may be.
            return locations(await request("textDocument/definition", params)) if server.supports("definition") else []
        case "documentSymbol":
            found = await request("textDocument/documentSymbol", params)
            return list(symbols(in_order(found), params["textDocument"]["uri"]))
        case "workspaceSymbol":
            return list(symbols(await request("workspace/symbol", {"query": query})))
        case "prepareCallHierarchy":
            return list(symbols(await request("textDocument/prepareCallHierarchy", params)))
        case "incomingCalls" | "outgoingCalls":
            items = await request("textDocument/prepareCallHierarchy", params) or []
            return [place for item in items for place in await _calls(server, operation, item)]
    context = {"context": {"includeDeclaration": True}} if operation == "findReferences" else {}
    return locations(await request(LOCATION_METHODS[operation], params | context))


async def _calls(server: Server, operation: str, item: Json) -> list[Place]:
    """Each caller or callee, and under it the places of the calls."""
    places: list[Place] = []
    for it in await server.connection.request(f"callHierarchy/{operation}", {"item": item}) or []:
        other, caller = (it["from"], it["from"]) if operation == "incomingCalls" else (it["to"], item)
        places += symbols([other])
        places += [Place(caller["uri"], span["start"], "call", depth=1) for span in it["fromRanges"]]
    return places


def _open_files_with_bom(server: Server, places: list[Place]) -> bool:
    """Servers disagree on whether a BOM on disk takes up a position. An open document has none."""
    paths = {path_of(place.uri) for place in places if place.start["line"] == 0} - server.documents.open.keys()
    texts = {path: text for path in paths if path and (text := read_source(path)) and has_bom(path)}
    for path, text in texts.items():
        server.documents.put(path, text)
    return bool(texts)


async def _hover(server: Server, params: Json) -> list[str]:
    result = await server.connection.request("textDocument/hover", params)
    text = _markup(result["contents"]).strip() if result else ""
    return [text] if text else []


def _markup(contents: Any) -> str:
    if isinstance(contents, list):
        return "\n\n".join(map(_markup, contents))
    return str(contents["value"] if isinstance(contents, dict) else contents)


async def _require_definitions(call: ToolInput, definitions: list[Place], approved: Path) -> None:
    """A hover quotes the file that defines the symbol: its signature, its comments, a constant's value."""
    for path in dict.fromkeys(path_of(place.uri) for place in definitions):
        if path and path != approved:
            await require_read(call, path)
