"""The completions that `/` and `@` offer under the input."""

import os
import re
from collections.abc import Awaitable, Callable
from pathlib import Path
from textwrap import shorten
from typing import NamedTuple

import anyio
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.formatted_text import StyleAndTextTuples

from dropstone_plugins.common.text import printable

_TOKEN = re.compile(r'\A/[^\s/]*\Z|(?<!\S)@(?:"[^"\n]*|[^\s"]*)\Z')
LONGEST_TOKEN = 300
LABEL_COLUMN = 34


class Choice(NamedTuple):
    """`text` replaces the word being typed. `hint` names the arguments that may follow."""

    text: str
    hint: str = ""
    description: str = ""


class Menu:
    """Follows the word before the cursor. Choices are looked up in the background, so keys never wait for them."""

    def __init__(self, buffer: Buffer, cwd: Path) -> None:
        self.token, self.choices, self.selected = "", list[Choice](), 0
        self._buffer, self._cwd = buffer, cwd
        self._answered = ""  # the token that `choices` are for
        self._moved = self._accept_when_answered = False
        self._changed, self._lookup = anyio.Event(), anyio.CancelScope()
        buffer.on_text_insert += lambda _: self._follow()
        buffer.on_text_changed += self._follow_if_open
        buffer.on_cursor_position_changed += self._follow_if_open

    async def serve(self, find: Callable[[str], Awaitable[list[Choice]]], redraw: Callable[[], None]) -> None:
        while True:
            self._changed, token = anyio.Event(), self.token
            with anyio.CancelScope() as self._lookup:
                choices = await find(token) if token else []
                if token == self.token:
                    self.choices, self.selected, self._answered = choices, 0, token
                    if self._accept_when_answered:
                        self.accept()
                    redraw()
            await self._changed.wait()

    @property
    def is_open(self) -> bool:
        return bool(self.token and self.choices)

    def close(self) -> None:
        self._set_token("")

    def move(self, step: int) -> None:
        self.selected, self._moved = (self.selected + step) % len(self.choices), True

    def accept(self) -> None:
        self._accept_when_answered = self._answered != self.token
        if self.is_open and not self._accept_when_answered:
            text = self.choices[self.selected].text
            self._buffer.delete_before_cursor(len(self.token))
            self._buffer.insert_text(text if text.endswith("/") else f"{text} ")

    def takes_enter(self) -> bool:
        """Complete the word if it is unfinished. False if the line is ready to send."""
        if not self.is_open or self._answered != self.token:
            return False
        choice = self.choices[self.selected]
        exists = self.token.startswith("@") and self.token[1:] and os.path.exists(self._cwd / self.token[1:])
        if choice.text == self.token or (exists and not self._moved):
            return False
        self.accept()
        return choice.text.startswith("@") or bool(choice.hint)

    def rows(self, width: int, height: int) -> list[StyleAndTextTuples]:
        first = max(0, self.selected - height + 1)
        labels = [printable(f"{it.text.removeprefix('@')} {it.hint}".strip()) for it in self.choices]
        column = min(LABEL_COLUMN, max(map(len, labels), default=0))
        rows: list[StyleAndTextTuples] = []
        for number, choice in list(enumerate(self.choices))[first : first + height]:
            style, marker = ("ansicyan bold", "❯") if number == self.selected else ("", " ")
            label = labels[number] if len(labels[number]) <= width - 3 else f"…{labels[number][4 - width :]}"
            description = shorten(printable(choice.description), max(1, width - column - 5), placeholder="…")
            rows.append([(style, f"{marker} {label:{column}}"), ("dim", f"  {description}")])
        return rows

    def _follow_if_open(self, _: Buffer) -> None:
        if self.token:
            self._follow()

    def _follow(self) -> None:
        before = self._buffer.document.text_before_cursor
        found = _TOKEN.search(before, max(0, len(before) - LONGEST_TOKEN))
        self._set_token(found[0] if found and not before.startswith("!") else "")

    def _set_token(self, token: str) -> None:
        if token != self.token:
            self.token, self._moved, self._accept_when_answered = token, False, False
            if not token:
                self.choices, self._answered = [], ""
            self._lookup.cancel()
            self._changed.set()
