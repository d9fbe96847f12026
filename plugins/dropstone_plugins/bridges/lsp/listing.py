"""Places in source files, as lines that a model can read and pass back."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import anyio.lowlevel

from dropstone import Json, ToolInput
from dropstone_plugins.bridges.lsp.text import from_position, path_of, read_source
from dropstone_plugins.bridges.lsp.visibility import read_verdict
from dropstone_plugins.common.secrets import is_secret

PLACE_LIMIT = 500
KINDS = (
    "file module namespace package class method property field constructor enum interface function variable "
    "constant string number boolean array object key null member struct event operator type-parameter"
)


class Place(NamedTuple):
    """`name` is the symbol that starts here, if the server says; `note` goes before the line's text."""

    uri: str
    start: Json
    note: str = ""
    depth: int = 0
    name: str = ""


def locations(result: Json | list[Json] | None) -> list[Place]:
    """From a Location, or a list of Locations or LocationLinks."""
    places = [
        Place(it["uri"], it["range"]["start"])
        if "uri" in it
        else Place(it["targetUri"], it["targetSelectionRange"]["start"])
        for it in ([result] if isinstance(result, dict) else result or [])
    ]
    return sorted(places, key=_order)


def symbols(result: list[Json] | None, uri: str = "", depth: int = 0) -> Iterator[Place]:
    """From DocumentSymbols, SymbolInformation or CallHierarchyItems."""
    for it in result or []:
        where = it.get("location", it)
        span = it.get("selectionRange") or where.get("range") or {"start": {"line": 0, "character": 0}}
        name = "" if "selectionRange" in it else it["name"]
        yield Place(where.get("uri", uri), span["start"], title(it), depth, name)
        yield from symbols(in_order(it.get("children")), uri, depth + 1)


def in_order(found: list[Json] | None) -> list[Json]:
    """The symbols of one file, from top to bottom. Some servers sort them by name."""
    return sorted(found or [], key=lambda it: _order(Place("", it.get("location", it)["range"]["start"])))


def title(symbol: Json) -> str:
    kind = dict(enumerate(KINDS.split(), 1)).get(symbol["kind"], "symbol")
    return f"{kind} {symbol['name']}" + (f" in {symbol['containerName']}" if symbol.get("containerName") else "")


def _order(place: Place) -> tuple[str, int, int]:
    return place.uri, place.start["line"], place.start["character"]


def short(call: ToolInput, path: Path) -> str:
    return str(path).removeprefix(f"{call.session.app.cwd}/")


class Listing:
    """Renders the places of one answer. `approved` is a file that the call has already been allowed to read."""

    def __init__(self, call: ToolInput, approved: Path | None = None) -> None:
        self._call, self._approved = call, approved
        self._lines: dict[Path, list[str] | None] = {}

    async def render(self, places: Iterable[Place]) -> list[str]:
        places = list(places)
        rows = [await self._row(place) for place in places[:PLACE_LIMIT]]
        shown = list(dict.fromkeys(row for row in rows if row))
        if hidden := rows.count(None):
            shown.append(f"[{hidden} in files that may not be read without approval]")
        if len(places) > PLACE_LIMIT:
            shown.append(f"[{len(places) - PLACE_LIMIT} more are left out]")
        return shown

    async def _row(self, place: Place) -> str | None:
        path = path_of(place.uri)
        if path is None:
            return f"{place.uri} [not a file]"
        if (lines := await self._source(path)) is None:
            return await self._outside(path, place)
        line, character, text = from_position(lines, place.start)
        if place.name and line <= len(lines):  # The server gave the whole declaration; the model needs its name.
            character = _find_word(lines[line - 1], place.name, character)
        note = f"[{place.note}] " if place.note else ""
        return f"{'  ' * place.depth}{short(self._call, path)}:{line}:{character}: {note}{text}".rstrip()

    async def _source(self, path: Path) -> list[str] | None:
        if path not in self._lines:
            await anyio.lowlevel.checkpoint()
            allowed = path == self._approved or await read_verdict(self._call, path) == "allow"
            self._lines[path] = (read_source(path) or "").split("\n") if allowed else None
        return self._lines[path]

    async def _outside(self, path: Path, place: Place) -> str | None:
        """Where a library defines something, with none of its text: enough for the model to ask to read it."""
        app, resolved = self._call.session.app, path.resolve()
        if app.in_project(resolved) or is_secret(app, resolved) or await read_verdict(self._call, path) == "deny":
            return None
        return f"{'  ' * place.depth}{path}:{place.start['line'] + 1} [outside the project]"


def _find_word(line: str, word: str, character: int) -> int:
    match = re.compile(rf"(?<!\w){re.escape(word)}(?!\w)").search(line, character - 1)
    return match.start() + 1 if match else character
