"""What every dialog has: rows, a line to type on, a line of hints, and an answer to wait for."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Generic, TypeVar

import anyio
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.filters import Condition
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.layout import BufferControl, Container, Dimension, HSplit, Window
from prompt_toolkit.layout.processors import AfterInput, ConditionalProcessor
from rich.text import Text

from dropstone_plugins.common.text import printable
from dropstone_plugins.ui.terminal.composer import nothing_follows
from dropstone_plugins.ui.terminal.paint import INDENT, Painter
from dropstone_plugins.ui.terminal.screen import rule
from dropstone_plugins.ui.terminal.view import View

T = TypeVar("T")
FRAME_ROWS = 7  # the rules, the line to type on, the hints, a gap, and a row of the screen to spare


class Dialog(ABC, Generic[T]):
    def __init__(self, view: View, dismiss: Callable[[], None]) -> None:
        self.view, self.buffer, self.keys = view, Buffer(multiline=False), KeyBindings()
        self.answer: T | None = None
        self.closed = anyio.Event()
        self._dismiss = dismiss
        self.container: Container = self._layout()
        self.keys.add("escape", filter=Condition(nothing_follows), eager=True)(self.escape)
        self.keys.add("c-c")(self.escape)
        self.keys.add(Keys.BracketedPaste)(self.paste)

    @property
    def painter(self) -> Painter:
        return self.view.transcript.painter

    @property
    def room(self) -> int:
        return max(1, self.view.screen.height - FRAME_ROWS)

    @abstractmethod
    def rows(self) -> list[str]: ...

    @abstractmethod
    def placeholder(self) -> str: ...

    @abstractmethod
    def hints(self) -> str: ...

    def finish(self, answer: T) -> None:
        if not self.closed.is_set():
            self.answer = answer
            self.closed.set()

    def escape(self, _: KeyPressEvent) -> None:
        self._dismiss()
        self.closed.set()

    def paste(self, event: KeyPressEvent) -> None:
        self.buffer.insert_text(printable(" ".join(event.data.splitlines())))

    def _layout(self) -> Container:
        placeholder = ConditionalProcessor(AfterInput(self.placeholder, "dim"), Condition(lambda: not self.buffer.text))
        field = Window(
            BufferControl(self.buffer, [placeholder]),
            height=Dimension(min=1, max=3),
            dont_extend_height=True,
            wrap_lines=True,
            get_line_prefix=lambda line, wraps: [("ansicyan bold", INDENT if line or wraps else "› ")],
        )
        window = self.view.screen.window
        hints = window(lambda: [self.painter.cropped(INDENT, Text(self.hints(), "dim"))])
        return HSplit([rule(), window(self.rows), field, rule(), hints])
