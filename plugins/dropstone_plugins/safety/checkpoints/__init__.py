"""Undo: record what each prompt changed, by edit tools and by commands, and take it back on request.

`recorder` brackets each call. `tracker` knows the project's files, so it can tell what a command changed.
`journal` lists the changes and `objects` holds the bytes. `plan` and `restore` take a cycle back or replay it.
"""

from __future__ import annotations

import os
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import partial
from typing import TYPE_CHECKING

import anyio

from dropstone import Command, Reply, Session, ToolInput, UserMessage, hookimpl
from dropstone_plugins.common.outside import outside_plugins

if TYPE_CHECKING:
    from dropstone_plugins.safety.checkpoints.recorder import Recorder

IDLE_SECONDS = 0.03


class Checkpoints:
    """The current cycle, and the recorder once something needs it."""

    def __init__(self) -> None:
        self.cycle, self.prompt = os.urandom(4).hex(), ""
        self.loaded: Recorder | None = None
        self._searches = 0

    def recorder(self, session: Session) -> Recorder:
        if self.loaded is None:
            from dropstone_plugins.safety.checkpoints.recorder import Recorder

            self.loaded = Recorder(session.root, lambda: self._searches > 0)
        return self.loaded

    @asynccontextmanager
    async def searching(self) -> AsyncIterator[None]:
        """The model waits for a search, so a baseline that nothing waits for yet makes way."""
        self._searches += 1
        try:
            yield
        finally:
            self._searches -= 1


@hookimpl
@asynccontextmanager
async def session_open(session: Session) -> AsyncIterator[None]:
    try:
        yield
    finally:
        if recorder := session.state(Checkpoints).loaded:
            await recorder.aclose()


@hookimpl(tryfirst=True)  # The baseline can use the time that other plugins spend waiting.
def turn_start(session: Session, message: UserMessage) -> None:
    if session.parent is None:
        state = session.state(Checkpoints)
        state.cycle, state.prompt = os.urandom(4).hex(), message.text
        if not session.agent.read_only:
            session.tasks.start_soon(_prepare, session, state.cycle)


async def _prepare(session: Session, cycle: str) -> None:
    await _until_idle()
    if cycle == (state := session.state(Checkpoints)).cycle:
        await state.recorder(session).prepare(cycle)


async def _until_idle() -> None:
    """A scan would compete with the first request for the interpreter. A sleep ends on time once the program waits."""
    while True:
        started = anyio.current_time()
        await anyio.sleep(IDLE_SECONDS)
        if anyio.current_time() - started < 1.5 * IDLE_SECONDS:
            return


@hookimpl
def tool_execute_around(input: ToolInput) -> AbstractAsyncContextManager[None] | None:
    state = input.session.root.state(Checkpoints)
    if input.spec and input.spec.read_only:
        return state.searching() if input.access.reads else None
    if input.from_user:
        return None
    return state.recorder(input.session).recording(state.cycle, state.prompt, input)


@hookimpl
async def tool_result_limit(input: ToolInput) -> None:
    """A formatter rewrites files in `tool_execute_after`, which is just over. No bundled plugin does."""
    recorder = input.session.root.state(Checkpoints).loaded
    if recorder and outside_plugins(input.session.app, "tool_execute_after"):
        await recorder.extend(input)


@hookimpl
def register_commands() -> list[Command]:
    return [
        Command("undo", "Take back what the last prompt changed", partial(_run, "undo")),
        Command("redo", "Replay what was undone", partial(_run, "redo")),
        Command("diff", "Show what the last prompt, or the session, changed", partial(_run, "diff"), "[session]"),
    ]


async def _run(name: str, session: Session, words: str) -> Reply:
    from dropstone_plugins.safety.checkpoints.commands import run_command

    return await run_command(session, name, words)


@hookimpl
def register_subcommands() -> dict[str, str]:
    return {name: f"{__name__}.subcommands:{name}" for name in ("undo", "redo")}
