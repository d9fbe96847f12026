"""One session's sandbox, on whichever mechanism the system has."""

import os
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Protocol

import anyio
import anyio.to_thread

from dropstone import Alert, App, ConfigError, Notice, Process, Session, ToolInput
from dropstone_plugins.common.folders import OpenFolders
from dropstone_plugins.safety.sandbox.bounds import Bounds, bounds_of
from dropstone_plugins.safety.sandbox.bubblewrap import Bubblewrap
from dropstone_plugins.safety.sandbox.git_index import IndexCopy
from dropstone_plugins.safety.sandbox.seatbelt import Seatbelt
from dropstone_plugins.safety.shared.confinement import Confinement
from dropstone_plugins.safety.shared.protected import PROTECTED_NAMES


class Mechanism(Protocol):
    """Every method may block."""

    def trial(self) -> list[str]:
        """A command that succeeds only where the sandbox works."""

    def wrap(self, argv: list[str], cwd: Path, bounds: Bounds) -> list[str]:
        """The command line that runs `argv` within `bounds`."""

    def settle(self, approved: Sequence[str]) -> list[str]:
        """Set aside protected files that confined commands may have made, bar `approved` paths. Returns where to."""

    def stop(self) -> None:
        """End what still runs, so that nothing changes after the last `settle`."""


def _mechanism(app: App) -> Mechanism:
    return Seatbelt() if sys.platform == "darwin" else Bubblewrap(app.root)


async def verify(app: App) -> None:
    try:
        done = await anyio.run_process(_mechanism(app).trial(), stdin=subprocess.DEVNULL, check=False)
        problem = done.stderr.decode(errors="replace").strip() or "its trial failed" if done.returncode else ""
    except OSError as error:
        problem = str(error)
    if problem:
        raise ConfigError(
            f"The sandbox cannot be enforced here: {problem}\nOn Linux it needs the bubblewrap package and user "
            'namespaces. To go on without it, leave out --sandbox and the "sandbox" setting.'
        )


def stays_inside(call: ToolInput) -> bool:
    """Whether a call is a confined command, or an edit of ordinary files in the project."""
    access, root = call.access, call.session.app.root
    paths = [Path(os.path.realpath(path)) for path in access.writes]
    ordinary = [it for it in paths if root and it.is_relative_to(root) and _is_ordinary(it.relative_to(root))]
    return bool(access.command or paths) and ordinary == paths and not (access.unconfined or access.url)


def _is_ordinary(relative: Path) -> bool:
    return PROTECTED_NAMES.isdisjoint(relative.parts)


class Sandbox:
    """In `session.root.state`."""

    @asynccontextmanager
    async def opened(self, session: Session) -> AsyncIterator[None]:
        self._session, self._mechanism, self._lock = session, _mechanism(session.app), anyio.Lock()
        with _temporary_folder() as folder, _temporary_folder() as own_folder:
            self._temporary, self._index = os.path.realpath(folder), IndexCopy(session, os.path.realpath(own_folder))
            session.state(OpenFolders).add(Path(self._temporary))
            session.state(Confinement).active = True
            try:
                yield
            finally:
                self._mechanism.stop()
                await self._settle(None)

    async def confine(self, process: Process) -> None:
        bounds = bounds_of(self._session, self._temporary)
        async with self._lock:
            bounds = await self._index.shown_in(bounds)
            process.argv = await anyio.to_thread.run_sync(self._mechanism.wrap, process.argv, process.cwd, bounds)
        process.env["TMPDIR"] = self._temporary

    @asynccontextmanager
    async def watching(self, call: ToolInput) -> AsyncIterator[None]:
        await self._settle(call.session)
        try:
            yield
        finally:
            approved = ["/"] if call.access.unconfined else [os.path.realpath(it) for it in call.access.writes]
            await self._settle(call.session, approved)

    async def _settle(self, listener: Session | None, approved: Sequence[str] = ()) -> None:
        with anyio.CancelScope(shield=True):
            async with self._lock:
                moved = await anyio.to_thread.run_sync(self._mechanism.settle, approved)
            if moved:
                text = f"A sandboxed command may not create protected files. Renamed to: {', '.join(moved)}."
                await self._session.emit(Alert(text))
                if listener:
                    await listener.append(Notice(text))


def _temporary_folder() -> tempfile.TemporaryDirectory[str]:
    try:
        return tempfile.TemporaryDirectory(prefix="dropstone-", ignore_cleanup_errors=True)
    except OSError as error:
        raise ConfigError(f"The sandbox cannot make its temporary folder: {error}. Set TMPDIR.") from error
