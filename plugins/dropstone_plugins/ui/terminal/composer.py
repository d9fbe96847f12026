"""The input: editing, pasting and sending, with the menu or the footer under it."""

import math
from collections.abc import Callable
from enum import Enum, auto
from functools import partial

import anyio
from prompt_toolkit.application import get_app
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition, has_focus
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.layout import BufferControl, Container, Dimension, HSplit, Window
from prompt_toolkit.layout.processors import AfterInput, ConditionalProcessor, TabsProcessor
from prompt_toolkit.widgets import SearchToolbar

from dropstone import App
from dropstone_plugins.common.text import printable
from dropstone_plugins.ui.shared.input import is_prompt
from dropstone_plugins.ui.terminal.footer import Footer
from dropstone_plugins.ui.terminal.history import PromptHistory
from dropstone_plugins.ui.terminal.menu import Menu
from dropstone_plugins.ui.terminal.pastes import Pastes, WholeLabels
from dropstone_plugins.ui.terminal.screen import rows_window, rule
from dropstone_plugins.ui.terminal.wrapping import WordWrap

PLACEHOLDER = "Ask anything  ·  / commands  ·  @ files  ·  ! shell"
MENU_ROWS = 8


class Request(Enum):
    """What a key asks of the conversation. A line that was sent is a plain string."""

    STOP = auto()
    STOP_OR_EXIT = auto()
    EXIT = auto()
    SWITCH_MODE = auto()
    NEXT_EFFORT = auto()
    SHOW_OUTPUT = auto()
    TAKE_BACK = auto()
    OPEN_EDITOR = auto()


def nothing_follows() -> bool:
    """Tells Esc from Alt with a key, which a terminal sends as Esc and that key at once."""
    return not get_app().key_processor.input_queue


class Composer:
    """Requests wait in `requests`, in order, so that keys pressed before a session is open are not lost."""

    def __init__(self, app: App) -> None:
        self.pastes, self.footer = Pastes(), Footer(app.options.agent or "build")
        self.buffer = Buffer(history=PromptHistory(app, self.pastes), multiline=True)
        self._labels, self.menu = WholeLabels(self.buffer), Menu(self.buffer, app.cwd)
        self.has_queued: Callable[[], bool] = lambda: False
        self._offered = ""
        self._requests, self.requests = anyio.create_memory_object_stream[Request | str](math.inf)
        self.container: Container = self._layout()
        self.keys, self.global_keys = self._input_keys(), self._global_keys()

    def close(self) -> None:
        self._requests.close()
        self.requests.close()

    def request(self, request: Request | str) -> None:
        self._requests.send_nowait(request)

    def put_back(self, *texts: str) -> None:
        """Put texts in the input, ahead of whatever is being typed. Below a command, prose would become its words."""
        if any(texts):
            prose_first = sorted(filter(None, (*texts, self.buffer.text)), key=lambda it: not is_prompt(it))
            self.buffer.document = Document(self.pastes.collapse("\n".join(prose_first)))

    def offer(self, text: str) -> None:
        """Put a command's draft in the input. It gives way to another command, as when /undo follows /undo."""
        self._drop_offer()
        if text and not self.buffer.text.startswith(("/", "!")):
            self.put_back(text)
            self._offered = self.pastes.collapse(text)

    def _drop_offer(self) -> None:
        if self.buffer.text == self._offered and self.buffer.document.is_cursor_at_the_end:
            self.buffer.text = ""
        self._offered = ""

    def _begin_command(self, event: KeyPressEvent) -> None:
        self._drop_offer()
        self.buffer.insert_text(event.data)

    def _layout(self) -> Container:
        search = SearchToolbar(ignore_case=True, backward_search_prompt="  Search history: ")
        is_blank = has_focus(self.buffer) & Condition(lambda: not self.buffer.text)  # A search shows its match here.
        placeholder = ConditionalProcessor(AfterInput(PLACEHOLDER, "dim"), is_blank)
        processors = [placeholder, TabsProcessor(char1=" ", char2=" "), WordWrap(len("› "))]
        control = BufferControl(self.buffer, processors, search_buffer_control=search.control, preview_search=True)
        field = Window(
            control,
            height=lambda: Dimension(min=1, max=max(1, get_app().output.get_size().rows // 3)),
            dont_extend_height=True,
            wrap_lines=True,
            get_line_prefix=self._line_prefix,
        )
        return HSplit([rule(), field, search, rule(), rows_window(self._rows_below)])

    def _line_prefix(self, line: int, wraps: int) -> StyleAndTextTuples:
        colour = "ansiyellow" if self.buffer.text.startswith("!") else "ansicyan"
        return [("", "  ") if line or wraps else (f"{colour} bold", "› ")]

    def _rows_below(self) -> list[StyleAndTextTuples]:
        size = get_app().output.get_size()
        if self.menu.is_open:
            return self.menu.rows(size.columns, min(MENU_ROWS, size.rows // 3))
        return self.footer.rows(size.columns)

    def _global_keys(self) -> KeyBindings:
        """These work in dialogs too."""
        keys = KeyBindings()
        keys.add("c-o")(lambda _: self.request(Request.SHOW_OUTPUT))
        keys.add("c-z")(lambda event: event.app.suspend_to_background())
        keys.add("c-l")(lambda event: event.app.renderer.erase())
        return keys

    def _input_keys(self) -> KeyBindings:
        keys, typing, menu = KeyBindings(), has_focus(self.buffer), self.menu
        empty, choosing = Condition(lambda: not self.buffer.text), Condition(lambda: menu.is_open)
        requests = {"tab": Request.SWITCH_MODE, "s-tab": Request.SWITCH_MODE, "c-t": Request.NEXT_EFFORT}
        for key, request in requests.items():
            keys.add(key, filter=typing)(self._requester(request))
        keys.add("c-g", filter=typing)(self._requester(Request.OPEN_EDITOR))
        keys.add("c-x", "c-e", filter=typing)(self._requester(Request.OPEN_EDITOR))
        keys.add("c-d", filter=typing & empty)(self._requester(Request.EXIT))
        queued = Condition(lambda: self.has_queued() and self.buffer.document.on_first_line)
        keys.add("up", filter=typing & queued)(self._requester(Request.TAKE_BACK))
        keys.add("enter", filter=typing)(self._enter)
        keys.add("c-j", filter=typing)(lambda _: self.buffer.insert_text("\n"))
        keys.add("escape", "enter", filter=typing)(lambda _: self.buffer.insert_text("\n"))
        keys.add("escape", filter=typing & Condition(nothing_follows), eager=True)(self._escape)
        for key in "/!":
            keys.add(key, filter=typing)(self._begin_command)
        keys.add("c-c", filter=typing)(self._clear_or_leave)
        keys.add(Keys.BracketedPaste, filter=typing)(self.paste)
        keys.add("tab", filter=typing & Condition(lambda: bool(menu.token)))(lambda _: menu.accept())
        for key, step in {"down": 1, "c-n": 1, "up": -1, "c-p": -1, "s-tab": -1}.items():
            keys.add(key, filter=typing & choosing)(partial(self._move_in_menu, step))
        return keys

    def _requester(self, request: Request) -> Callable[[KeyPressEvent], None]:
        return lambda _: self.request(request)

    def _move_in_menu(self, step: int, _: KeyPressEvent) -> None:
        self.menu.move(step)

    def _enter(self, event: KeyPressEvent) -> None:
        if event.data.startswith("\x1b"):  # Shift+Enter, where the terminal reports it
            self.buffer.insert_text("\n")
        elif self.buffer.document.text_before_cursor.endswith("\\"):
            self.buffer.delete_before_cursor()
            self.buffer.insert_text("\n")
        elif not self.menu.takes_enter() and (line := printable(self.buffer.text).strip()):
            self._clear()
            self.request(line)

    def _escape(self, _: KeyPressEvent) -> None:
        self.menu.close()
        self.request(Request.STOP)

    def _clear_or_leave(self, _: KeyPressEvent) -> None:
        if self.buffer.text:
            self._clear()
        else:
            self.request(Request.STOP_OR_EXIT)

    def _clear(self) -> None:
        self.buffer.reset(append_to_history=True)
        self._labels.text = ""  # A reset is not announced as a change.
        self.menu.close()

    def paste(self, event: KeyPressEvent) -> None:
        self.buffer.insert_text(self.pastes.fold(printable(event.data.replace("\r\n", "\n").replace("\r", "\n"))))
