"""Which errors a document has, and which of them are new."""

from collections import Counter
from typing import Any

import anyio

from dropstone import Json
from dropstone_plugins.bridges.lsp.documents import Document
from dropstone_plugins.bridges.lsp.server import Server

ERROR = 1
SETTLE_SECONDS = 0.15
TSSERVER = "typescript.tsserverRequest"


async def errors(server: Server, document: Document) -> list[Json]:
    """The errors in the text that the server was last sent."""
    if TSSERVER in server.capabilities.get("executeCommandProvider", {}).get("commands", ()):
        return await _from_tsserver(server, document)
    await server.connection.until(lambda: server.supports("diagnostic") or document.published is not None)
    if server.supports("diagnostic"):
        report = await server.connection.request("textDocument/diagnostic", {"textDocument": {"uri": document.uri}})
        found = report["items"]
    else:
        await anyio.sleep(SETTLE_SECONDS)  # Some publish syntax errors first, and the rest just after.
        found = document.published
    return [it for it in found if it.get("severity", ERROR) == ERROR]


async def _from_tsserver(server: Server, document: Document) -> list[Json]:
    """typescript-language-server publishes late, in parts, and not at all while a file stays clean."""
    found = []
    for command in ("syntacticDiagnosticsSync", "semanticDiagnosticsSync"):
        params = {"command": TSSERVER, "arguments": [command, {"file": document.uri}]}
        found += (await server.connection.request("workspace/executeCommand", params)).get("body", [])
    return [
        {"message": it["text"], "range": {"start": {"line": start["line"] - 1, "character": start["offset"] - 1}}}
        for it in found
        if it["category"] == "error" and (start := it["start"])
    ]


def new_errors(before: list[Json], old_text: str, after: list[Json], new_text: str) -> list[Json]:
    """Lines move, so an error is known by its message and its line's text; failing that, by its message."""
    old, new = _keyed(before, old_text), _keyed(after, new_text)
    exact = Counter(key for key, _ in old)
    moved = [(key, it) for key, it in new if not _take(exact, key)]
    loose = Counter(message for message, _ in exact.elements())
    return [it for (message, _), it in moved if not _take(loose, message)]


def _keyed(found: list[Json], text: str) -> list[tuple[tuple[str, str], Json]]:
    lines = dict(enumerate(text.split("\n")))
    return [((it["message"], lines.get(it["range"]["start"]["line"], "").strip()), it) for it in found]


def _take(counter: Counter[Any], key: object) -> bool:
    counter[key] -= 1
    return counter[key] >= 0
