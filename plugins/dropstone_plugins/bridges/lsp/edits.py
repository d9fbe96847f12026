"""Add the errors that an edit caused to its result or, when the server is slow, to a later one."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import anyio

from dropstone import Alert, Json, ToolInput, ToolResult, describe
from dropstone_plugins.bridges.lsp.diagnostics import errors, new_errors
from dropstone_plugins.bridges.lsp.listing import short
from dropstone_plugins.bridges.lsp.pool import Slot, slot_for
from dropstone_plugins.bridges.lsp.server import Server
from dropstone_plugins.bridges.lsp.settings import find_server
from dropstone_plugins.bridges.lsp.text import from_position, read_source
from dropstone_plugins.bridges.lsp.visibility import read_verdict

FIRST_WAIT_SECONDS = 8.0  # The server has to start, too.
WAIT_SECONDS = 3.0
MISS_LIMIT = 2  # After so many waits in vain, edits stop waiting until a check gets through.
FILE_LIMIT = 40
ERROR_LIMIT = 20


class Check:
    """One look at the edited files of one server. It runs on when nobody waits for it any more."""

    def __init__(self, call: ToolInput, old: dict[Path, str]) -> None:
        self.call, self.old = call, old
        self.new = {path: read_source(path) for path in old}
        self.rows: dict[Path, list[str]] = {}
        self.failure = ""
        self.done, self.scope = anyio.Event(), anyio.CancelScope()

    async def run(self, slot: Slot) -> None:
        try:
            with self.scope, slot.guarded():
                async with slot.checking:
                    await self._compare(slot)
        except Exception as error:
            self.failure = describe(error)
        self.done.set()

    async def _compare(self, slot: Slot) -> None:
        new = {path: text for path, text in self.new.items() if text is not None}
        async with slot.lock:
            server = await slot.current()
        after = {path: found for path, found in (await _errors_in(server, new, list(new))).items() if found}
        # Only a file that has errors now is worth a look at what was wrong before.
        async with slot.lock:
            try:
                before = await _errors_in(server, self.old, [path for path in after if self.old[path]])
            finally:
                for path, text in self.new.items():
                    server.documents.sync(path, text)
        for path, found in after.items():
            lines = new[path].split("\n")
            fresh = new_errors(before.get(path, []), self.old[path], found, new[path])
            self.rows[path] = [_row(short(self.call, path), lines, it) for it in fresh]


async def _errors_in(server: Server, texts: dict[Path, str], wanted: list[Path]) -> dict[Path, list[Json]]:
    if not wanted:
        return {}
    documents = {path: server.documents.put(path, text) for path, text in texts.items()}
    await server.progress.loaded()
    return {path: await errors(server, documents[path]) for path in wanted}


def _row(name: str, lines: list[str], error: Json) -> str:
    line, character, _ = from_position(lines, error["range"]["start"])
    return f"{name}:{line}:{character}: {' '.join(error['message'].split())[:500]}"


class Checks:
    """A session's latest check on each server, until its outcome is told."""

    def __init__(self) -> None:
        self.latest: dict[str, Check] = {}
        self.misses: dict[str, int] = {}
        self.told: set[str] = set()

    def start(self, call: ToolInput, unreported: dict[Path, str]) -> dict[str, Check]:
        """Check again all that is unreported for the servers of the files that a call wrote."""
        app = call.session.app
        served = {path: found for path in unreported if (found := find_server(app, path))}
        servers = dict(served[path] for it in call.access.writes if (path := it.resolve()) in served)
        for name, settings in servers.items():
            if name in self.latest:
                self.latest[name].scope.cancel()
            self.latest[name] = Check(call, {path: unreported[path] for path in served if served[path][0] == name})
            call.session.tasks.start_soon(self.latest[name].run, slot_for(call.session, name, settings))
        return {name: self.latest[name] for name in servers}

    async def wait(self, started: dict[str, Check]) -> None:
        began = anyio.current_time()
        for name, check in started.items():
            misses = self.misses.get(name)
            seconds = FIRST_WAIT_SECONDS if misses is None else WAIT_SECONDS * (misses < MISS_LIMIT)
            with anyio.CancelScope(deadline=began + seconds):
                await check.done.wait()
            self.misses[name] = (misses or 0) + 1

    async def collect(self, call: ToolInput, unreported: dict[Path, str]) -> list[str]:
        """What the finished checks have to say, about files that are still as they were."""
        rows, notes = [], []
        for name, check in [it for it in self.latest.items() if it[1].done.is_set()]:
            del self.latest[name]
            for path, text in check.new.items():
                unreported.pop(path, None)
                rows += check.rows[path] if check.rows.get(path) and read_source(path) == text else []
            if not check.failure:
                self.misses[name] = 0
            elif name not in self.told:
                self.told.add(name)
                await call.session.emit(Alert(check.failure))
                notes.append(f"Edits were not checked for errors. {check.failure}")
        more = [f"[{len(rows) - ERROR_LIMIT} more]"] * (len(rows) > ERROR_LIMIT)
        return notes + (["New errors after your edit:", *rows[:ERROR_LIMIT], *more] if rows else [])


@asynccontextmanager
async def remembering(call: ToolInput, paths: list[Path], unreported: dict[Path, str]) -> AsyncIterator[None]:
    """Note what files held before an edit, if it changes them."""
    readable = [path.resolve() for path in paths[:FILE_LIMIT] if await read_verdict(call, path) == "allow"]
    before = {path: read_source(path) for path in readable}
    yield
    after = {path: text for path in before if (text := read_source(path)) != before[path]}
    gone = {path.name: before[path] for path in after if after[path] is None}
    for path in after:
        # A file that appears as another goes has probably moved, and brings its old errors along.
        moved = gone.get(path.name) or next(iter(gone.values()), None)
        if find_server(call.session.app, path):
            unreported.setdefault(path, before[path] or moved or "")


async def add_new_errors(call: ToolInput, result: ToolResult, unreported: dict[Path, str]) -> None:
    checks = call.session.state(Checks)
    started = {} if result.error else checks.start(call, unreported)
    await checks.wait(started)
    lines = await checks.collect(call, unreported)
    lines += [
        f"The {name} language server has not checked this edit yet. New errors will follow a later result."
        for name in started
        if name in checks.latest and checks.misses[name] <= MISS_LIMIT
    ]
    if lines:
        result.output += "\n\n" + "\n".join(lines)
