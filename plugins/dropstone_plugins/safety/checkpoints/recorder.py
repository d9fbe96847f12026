"""Hold each call between two looks at the files, without blocking the event loop."""

import os
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, nullcontext, suppress
from functools import partial
from typing import TypeVar

import anyio
from anyio.from_thread import check_cancelled
from anyio.to_thread import run_sync

from dropstone import Alert, DropstoneError, Session, ToolError, ToolInput, describe
from dropstone_plugins.common.folders import private_folder, session_folder
from dropstone_plugins.common.git import INERT, OFFLINE
from dropstone_plugins.common.processes import prepare_process
from dropstone_plugins.safety.checkpoints.ledger import Call, Ledger
from dropstone_plugins.safety.checkpoints.marker import HEARTBEAT_SECONDS
from dropstone_plugins.safety.checkpoints.objects import FORMAT, Objects
from dropstone_plugins.safety.checkpoints.pruning import prune

T = TypeVar("T")
REMEDY = 'Free some space or fix the folder, or go without undo: "plugins": {"disable": ["checkpoints"]}.'


class Recorder:
    """A ledger that fails is dropped as if the program had crashed: the next one recovers from its marker."""

    def __init__(self, session: Session, is_searching: Callable[[], bool]) -> None:
        self._session, self._is_searching = session, is_searching
        self._ledger: Ledger | None = None
        self._surveyed = ""  # the cycle that last had a baseline
        self._last: tuple[ToolInput, Ledger, Call] | None = None  # a call that ended, until anything else starts
        self._beating = self._warned = self._closed = False
        self._background = anyio.CancelScope()
        # Taken in this order. A survey holds only the first, so edit tools need not wait for it.
        self._tracking = anyio.Lock(fast_acquire=True)
        self._writing = anyio.Lock(fast_acquire=True)

    async def prepare(self, cycle: str) -> None:
        """Take the baseline while the model thinks, then tidy the store. If this fails, a call will say why."""
        with suppress(Exception):
            async with self._tracking:
                if self._closed:
                    return
                with anyio.CancelScope() as self._background:
                    async with self._writing:
                        ledger = await self._open()
                    await self._survey(ledger, cycle, self._make_way)
            await run_sync(prune, ledger.objects, self._session.app.data_dir, check_cancelled)

    @asynccontextmanager
    async def recording(self, cycle: str, prompt: str, input: ToolInput) -> AsyncIterator[None]:
        call, self._last = Call(cycle, prompt, self._session.app.cwd, input.access.writes), None
        try:
            ledger = await self._begin(call)
        except OSError as error:
            place = self._session.app.data_dir
            raise ToolError(f"Not run: no checkpoint can be saved in {place} ({error.strerror}). {REMEDY}") from error
        try:
            yield
        finally:
            with anyio.CancelScope(shield=True):
                self._last = input, ledger, call
                await self._end(ledger, partial(ledger.end, call))

    async def extend(self, input: ToolInput) -> None:
        """Count what has changed since this call ended as its work."""
        if self._last and self._last[0] is input:
            _, ledger, call = self._last
            with anyio.CancelScope(shield=True):
                await self._end(ledger, partial(ledger.extend, call))

    async def while_idle(self, work: Callable[[Ledger], T]) -> T:
        """Run `work` in a thread, to its end, while no call can start."""
        self._last = None
        async with self._writing:
            ledger = await self._open()
            if ledger.calls:
                raise DropstoneError("A tool is changing files right now. Wait for it, or stop it with Esc.")
            return await run_sync(work, ledger)

    async def aclose(self) -> None:
        self._closed = True
        self._background.cancel()
        with anyio.CancelScope(shield=True):
            async with self._tracking, self._writing:
                self._drop()

    async def _open(self) -> Ledger:
        if self._ledger is None:
            session, app = self._session, self._session.app
            git = await prepare_process(session, ["git", *INERT], env=OFFLINE)
            objects = Objects(private_folder(app, "checkpoints", FORMAT))
            ledger = Ledger(session_folder(session, "checkpoints"), objects, git, os.path.realpath(app.data_dir))
            try:
                await run_sync(ledger.recover)
            except BaseException:
                ledger.close()
                raise
            self._ledger = ledger
        return self._ledger

    def _make_way(self) -> None:
        check_cancelled()
        while self._is_searching():
            time.sleep(0.005)
            check_cancelled()

    async def _survey(self, ledger: Ledger, cycle: str, check: Callable[[], None]) -> None:
        root = self._session.app.root
        if root and not ledger.commanding and (cycle != self._surveyed or not ledger.tracker):
            await run_sync(ledger.survey, str(root), check)
            self._surveyed = cycle
            if ledger.tracker and ledger.tracker.short_of_room and not self._warned:
                self._warned = True
                text = "This project has more outside git than undo copies. Commit it, or list bulk in .gitignore."
                await self._session.emit(Alert(text))

    async def _begin(self, call: Call) -> Ledger:
        async with self._tracking if call.command else nullcontext(), self._writing:
            ledger = await self._open()
            if call.command:
                await self._survey(ledger, call.cycle, check_cancelled)
            try:
                if not ledger.begin_at_once(call):
                    # Work done for other calls cannot be left halfway.
                    await run_sync(ledger.begin, call, (lambda: None) if ledger.calls else check_cancelled)
            except BaseException:
                if call.command or ledger.calls:
                    self._drop()
                raise
        if not self._beating:
            self._beating = True
            self._session.tasks.start_soon(self._beat)
        return ledger

    async def _end(self, ledger: Ledger, record: Callable[[], None]) -> None:
        async with self._writing:
            try:
                if ledger is self._ledger:
                    await run_sync(record)
            except Exception as error:
                self._background.cancel()
                self._drop()
                text = f"What the call changed is not recorded for undo yet ({describe(error)}). {REMEDY}"
                await self._session.emit(Alert(text))
        if ledger.objects.crowded:
            with suppress(OSError):
                await run_sync(prune, ledger.objects, self._session.app.data_dir, lambda: None)

    async def _beat(self) -> None:
        """Keep the time on the marker, which after a crash tells the call's changes from later ones."""
        while True:
            await anyio.sleep(HEARTBEAT_SECONDS)
            if not (self._ledger and self._ledger.calls):
                break
            self._ledger.marker.beat()
        self._beating = False

    def _drop(self) -> None:
        if self._ledger:
            self._ledger.close()
        self._ledger = None
