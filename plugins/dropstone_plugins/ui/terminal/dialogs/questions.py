"""Questions with options. Typing filters the options, and can be the answer."""

from collections.abc import Callable, Iterator
from functools import partial

from prompt_toolkit.filters import Condition
from prompt_toolkit.key_binding import KeyPressEvent
from rich.text import Text

from dropstone import Question
from dropstone_plugins.ui.terminal.dialogs.base import Dialog
from dropstone_plugins.ui.terminal.dialogs.choices import Choices, Option
from dropstone_plugins.ui.terminal.paint import INDENT, one_line, plain
from dropstone_plugins.ui.terminal.view import View

MOST_OPTIONS = 10


class QuestionDialog(Dialog[list[list[str]]]):
    """Several questions are pages, with one more at the end to review and submit them."""

    def __init__(self, view: View, dismiss: Callable[[], None], questions: list[Question], open_ended: bool) -> None:
        super().__init__(view, dismiss)
        self._pages = [Choices(question, open_ended) for question in questions]
        self._number, self._open_ended = 0, open_ended
        self.buffer.on_text_changed += lambda buffer: self._page.filter(buffer.text) if self._page else None
        empty = Condition(lambda: not self.buffer.text)
        for key, step in {"down": 1, "c-n": 1, "up": -1, "c-p": -1, "pagedown": 10, "pageup": -10}.items():
            self.keys.add(key)(partial(self._move, step))
        for tab, arrow, step in (("tab", "right", 1), ("s-tab", "left", -1)):
            self.keys.add(tab)(partial(self._turn, step))
            self.keys.add(arrow, filter=empty)(partial(self._turn, step))
        self.keys.add(" ", filter=empty)(self._toggle)
        self.keys.add("enter")(self._enter)

    @property
    def _page(self) -> Choices | None:
        return self._pages[self._number] if self._number < len(self._pages) else None

    def rows(self) -> list[str]:
        top, page = [self._tabs()], self._page
        if not page:
            return [*top, "", *self._review(), ""]
        top += list(self.painter.wrapped(plain(page.question.question, "bold")))[: max(1, self.room - 5)]
        return [*top, "", *self._options(page, max(1, self.room - len(top) - 2)), ""]

    def placeholder(self) -> str:
        if not self._page:
            return "Enter to submit"
        return "Type to filter, or type your own answer" if self._open_ended else "Type to search"

    def hints(self) -> str:
        keys = []
        if self._page:
            keys += ["↑↓ move", "Space tick · Enter done" if self._page.question.multiple else "Enter choose"]
        if len(self._pages) > 1:
            keys.append("Tab next")
        return " · ".join([*keys, "Esc cancel"])

    def _tabs(self) -> str:
        if len(self._pages) == 1:
            return self.painter.cropped(one_line(f"? {self._pages[0].question.header}", "bold cyan"))
        tabs = self._tab_row(all_named=True)
        return self.painter.cropped(tabs if tabs.cell_len < self.painter.width else self._tab_row(all_named=False))

    def _tab_row(self, all_named: bool) -> Text:
        names = [
            f"{'✓' if page.picked else '○'} {page.question.header if all_named or page is self._page else ''}"
            for page in self._pages
        ]
        tabs = [
            Text.assemble(" ", one_line(name), " ", style="bold cyan reverse" if number == self._number else "dim")
            for number, name in enumerate([*names, "Submit"])
        ]
        return Text(" ").join([Text("?", "bold cyan"), *tabs])

    def _review(self) -> Iterator[str]:
        for page in self._pages:
            answer = one_line(", ".join(page.picked), "cyan") if page.picked else Text("no answer", "yellow")
            yield self.painter.cropped(INDENT, one_line(page.question.header), ": ", answer)

    def _options(self, page: Choices, room: int) -> list[str]:
        """The highlighted option in full, and as many others as fit on a row each."""
        if not page.shown:
            return [self.painter.row(INDENT, Text("Nothing matches.", "dim"))] if page.question.options else []
        mark, text = self._option(page, page.shown[page.highlight], True)
        current = list(self.painter.wrapped(text, mark, " " * len(mark)))[: max(1, room - 1)]
        count = max(1, min(MOST_OPTIONS, room - len(current)))
        first = max(0, min(page.highlight - count // 2, len(page.shown) - count))
        rows: list[str] = []
        for number, option in enumerate(page.shown[first : first + count], first):
            rows += current if number == page.highlight else [self.painter.cropped(*self._option(page, option, False))]
        if len(page.shown) > count:
            rows.append(self.painter.row(INDENT, Text(f"{page.highlight + 1} of {len(page.shown):,}", "dim")))
        return rows

    def _option(self, page: Choices, option: Option, highlighted: bool) -> tuple[Text, Text]:
        style, picked = "bold cyan" if highlighted else "", option.label in page.picked
        box = ("[x] " if picked else "[ ] ") if page.question.multiple else ""
        mark = Text.assemble(
            ("❯ " if highlighted else INDENT, style), (option.number and f"{option.number}. ", "dim"), box
        )
        tick = Text(" ✓" if picked and not box else "", "green")
        return mark, Text.assemble(one_line(option.label, style), tick, "  ", one_line(option.description, "dim"))

    def _move(self, step: int, _: KeyPressEvent) -> None:
        if self._page:
            self._page.move(step)

    def _turn(self, step: int, _: KeyPressEvent) -> None:
        if len(self._pages) > 1:
            if self.buffer.text.strip() and self._page:  # An answer that was typed counts without Enter.
                self._page.pick()
            self._number = (self._number + step) % (len(self._pages) + 1)
            self._clear_typed()

    def _clear_typed(self) -> None:
        self.buffer.reset()
        if self._page:
            self._page.filter("")

    def _toggle(self, _: KeyPressEvent) -> None:
        if self._page and self._page.question.multiple:
            self._page.pick()

    def _enter(self, event: KeyPressEvent) -> None:
        page, typed = self._page, self.buffer.text
        if page and not page.shown:
            return
        if page and (typed or not (page.question.multiple and page.picked)):
            page.pick()
            self._clear_typed()
            if typed and page.question.multiple:
                return
        if page and len(self._pages) > 1:
            self._turn(1, event)
        else:
            self.finish([page.picked for page in self._pages])
