"""The live area at the bottom of the terminal, and the one way to print above it."""

import os
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from functools import lru_cache
from typing import Protocol, TextIO, cast

import anyio
from prompt_toolkit.application import in_terminal
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.filters import Condition
from prompt_toolkit.formatted_text import ANSI, StyleAndTextTuples, to_formatted_text
from prompt_toolkit.input.typeahead import store_typeahead
from prompt_toolkit.key_binding import DynamicKeyBindings, KeyBindings, merge_key_bindings
from prompt_toolkit.layout import (
    ConditionalContainer,
    Container,
    DynamicContainer,
    FormattedTextControl,
    HSplit,
    Layout,
    VerticalAlign,
    Window,
)
from prompt_toolkit.output import ColorDepth
from prompt_toolkit.output.vt100 import Vt100_Output

from dropstone_plugins.ui.terminal.application import InlineApplication
from dropstone_plugins.ui.terminal.keyboard import Keyboard
from dropstone_plugins.ui.terminal.tty import FrameWriter

FRAME_SECONDS = 1 / 30
ESCAPE_SECONDS = 0.03  # how long the rest of a key's escape sequence may take to arrive
SLICE_SECONDS = 0.002  # how long rendering may keep a key waiting


class Pane(Protocol):
    """What has the keyboard: the prompt or a dialog."""

    container: Container
    buffer: Buffer
    keys: KeyBindings


def rows_window(rows: Callable[[], Sequence[StyleAndTextTuples]]) -> Window:
    """A window as tall as its rows."""

    def fragments() -> StyleAndTextTuples:
        return [fragment for row in rows() for fragment in (*row, ("", "\n"))][:-1]

    return Window(FormattedTextControl(fragments), dont_extend_height=True)


def rule() -> Window:
    return Window(height=1, char="─", style="dim")


class Screen:
    """Rows are strings, styled with escape sequences of our own making."""

    def __init__(self, prompt: Pane, keys: KeyBindings) -> None:
        self.keyboard, self.pane = Keyboard(), prompt
        self.tail: Callable[[], list[str]] = lambda: [""]  # the rows above the pane
        self.ready, self.takes_keys = anyio.Event(), True
        self._writer, self._unprinted, self._stale = FrameWriter(), deque[str](), anyio.Event()
        self._tail_rows: list[str] = []
        self._slice_ends = 0.0
        self._parse = lru_cache(256)(lambda row: to_formatted_text(ANSI(row)))
        tail = ConditionalContainer(self.window(lambda: self._tail_rows), Condition(lambda: bool(self._tail_rows)))
        output = Vt100_Output.from_pty(cast(TextIO, self._writer), os.environ.get("TERM"), ColorDepth.from_env())
        output.enable_cpr = False
        self.application = InlineApplication(
            Layout(HSplit([tail, DynamicContainer(lambda: self.pane.container)], align=VerticalAlign.TOP)),
            key_bindings=merge_key_bindings([keys, DynamicKeyBindings(lambda: self.pane.keys)]),
            erase_when_done=True,
            max_render_postpone_time=None,
            terminal_size_polling_interval=None,
            before_render=self._begin_frame,
            after_render=self._end_frame,
            input=self.keyboard,
            output=output,
        )
        self.application.ttimeoutlen = ESCAPE_SECONDS

    @property
    def width(self) -> int:
        return self.application.output.get_size().columns

    @property
    def height(self) -> int:
        return self.application.output.get_size().rows

    def window(self, rows: Callable[[], list[str]]) -> Window:
        return rows_window(lambda: [self._parse(row) for row in rows()])

    async def run(self) -> None:
        """Until cancelled, or the terminal closes."""
        store_typeahead(self.keyboard, self.keyboard.read_keys() + self.keyboard.flush_keys())  # for the first frame
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._draw_frames)
            try:
                await self.application.run_async(set_exception_handler=False, handle_sigint=False)
            except EOFError:
                tasks.cancel_scope.cancel()

    def focus(self, pane: Pane) -> None:
        self.pane = pane
        self.application.layout.focus(pane.buffer)
        self.application.draw_now()  # No key may reach a pane that cannot be seen yet.

    @asynccontextmanager
    async def lent(self) -> AsyncIterator[None]:
        """Leave the terminal to another program."""
        self.takes_keys = False
        try:
            async with in_terminal():
                yield
        finally:
            self.takes_keys = True

    def redraw(self) -> None:
        self.application.invalidate()

    def refresh(self) -> None:
        """Redraw with the next frame. Keys do not wait for one."""
        self._stale.set()

    def print(self, *rows: str) -> None:
        self._unprinted.extend(rows)
        self.refresh()

    def print_from_any_thread(self, rows: Iterable[str]) -> None:
        self._unprinted.extend(rows)
        self.redraw()

    async def print_all(self, rows: Iterable[str]) -> None:
        """Print rows that take time to make, in one piece, and let keys through meanwhile."""
        made = []
        for row in rows:
            made.append(row)
            if anyio.current_time() > self._slice_ends:
                await anyio.lowlevel.cancel_shielded_checkpoint()
                self._slice_ends = anyio.current_time() + SLICE_SECONDS
        self.print(*made)

    def flush(self) -> None:
        """Write what waits to be printed, where the live area is not."""
        rows = [self._unprinted.popleft() for _ in range(len(self._unprinted))]
        self._writer.write("".join(f"{row}\r\n" for row in rows))
        self._writer.flush()

    async def _draw_frames(self) -> None:
        while True:
            await self._stale.wait()
            self._stale = anyio.Event()
            self.redraw()
            await anyio.sleep(FRAME_SECONDS)

    def _begin_frame(self, _: object) -> None:
        self._writer.begin_frame()
        self.application.allow_for_reflow()
        if self._unprinted:
            self.application.renderer.erase()
            self.flush()
        room = self.height - 1 - self.pane.container.preferred_height(self.width, self.height).preferred
        self._tail_rows = self.tail()[-room:] if room > 0 else []

    def _end_frame(self, _: object) -> None:
        self._writer.end_frame()
        self.ready.set()
