"""May this call run?"""

import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Literal

from prompt_toolkit.filters import Condition
from prompt_toolkit.key_binding import KeyPressEvent
from prompt_toolkit.keys import Keys
from rich.text import Text

from dropstone import Approval, Decision
from dropstone_plugins.common.text import visible
from dropstone_plugins.ui.terminal import diffs
from dropstone_plugins.ui.terminal.dialogs.base import Dialog
from dropstone_plugins.ui.terminal.paint import INDENT
from dropstone_plugins.ui.terminal.view import View

LABEL_COLUMN = 23
WORD_GAP_SECONDS = 0.25  # A letter this soon after another is part of a word, not an answer.


class ApprovalDialog(Dialog[Decision]):
    """All of the command or diff is shown: here if it fits, otherwise in the scrollback just above."""

    def __init__(self, view: View, dismiss: Callable[[], None], approval: Approval, asker: str) -> None:
        super().__init__(view, dismiss)
        self._approval, self._asker = approval, asker
        self._changes = diffs.without_sole_name(diffs.parse(approval.diff), approval.title)
        self._refusing = self._printed = False
        self._last_stray = 0.0
        choosing = Condition(lambda: not self._refusing)
        self.keys.add(Keys.Any, filter=choosing)(self._stray)
        for key, action in self._actions().items():
            for spelling in (key, key.upper()):
                self.keys.add(spelling, filter=choosing)(partial(self._choose, action))
        self.keys.add("enter")(self._refuse)

    async def print_if_long(self) -> None:
        if len(list(islice(self._subject(), self.room))) + len(self._choices()) + 3 > self.room:
            self._printed, self.view.transcript.shown_diff = True, self._approval.diff
            await self.view.transcript.block(self._subject())

    def rows(self) -> list[str]:
        asker = Text(f" · asked by the {visible(self._asker)} subagent" if self._asker else "", "dim")
        title = self.painter.cropped(Text(f"? Allow {visible(self._approval.tool)}?", "bold yellow"), asker)
        subject = [self.painter.row(INDENT, Text("Shown in full above.", "dim"))] if self._printed else self._subject()
        return [title, *subject, "", *self._choices(), ""]

    def placeholder(self) -> str:
        return "What should it do instead?" if self._refusing else " / ".join(self._actions())

    def hints(self) -> str:
        if self._refusing:
            return "Enter to refuse, with or without a note · Esc to stop"
        return "Esc to stop" + " · what you were typing is kept" * bool(self.view.composer.buffer.text)

    def paste(self, event: KeyPressEvent) -> None:
        paste = super().paste if self._refusing else self.view.composer.paste
        paste(event)

    def _actions(self) -> dict[str, Callable[[], None]]:
        def answer(choice: Literal["once", "session", "always"]) -> Callable[[], None]:
            return lambda: self.finish(Decision(choice))

        yes = {"y": answer("session" if self._approval.session else "once"), "o": answer("once")}
        return yes | ({"a": answer("always")} if self._approval.always else {}) | {"n": self._ask_for_note}

    def _subject(self) -> Iterator[str]:
        approval = self._approval
        yield from self.painter.wrapped(Text(visible(approval.title).expandtabs(4), "bold"))
        yield from diffs.draw(self.painter, self._changes, visible)
        for reason in approval.reasons:
            yield from self.painter.wrapped(Text(f"Asked because {visible(reason)}.", "yellow"))

    def _choices(self) -> list[str]:
        approval = self._approval
        labels = {
            "y": ("Yes, for this session", f"covers {approval.session}") if approval.session else ("Yes", ""),
            "o": ("Only this once", ""),
            "a": ("Always", f"saves {approval.always}"),
            "n": ("No", "you can say what to do instead"),
        }
        rows: list[str] = []
        for key in ["n"] if self._refusing else self._actions():
            label = Text.assemble((f"{INDENT}{key}  ", "bold cyan"), f"{labels[key][0]:{LABEL_COLUMN}}")
            rows += self.painter.wrapped(Text(visible(labels[key][1]), "dim"), label, " " * len(label))
        return rows

    def _choose(self, action: Callable[[], None], event: KeyPressEvent) -> None:
        following = event.key_processor.input_queue
        in_a_word = bool(following) and event.data.lower() != "n" and following[0].data.isprintable()
        if in_a_word or time.monotonic() - self._last_stray < WORD_GAP_SECONDS:
            self._stray(event)
        else:
            action()

    def _stray(self, event: KeyPressEvent) -> None:
        """Other typing was meant for the input, and waits there."""
        if event.data.isprintable():
            self._last_stray = time.monotonic()
            self.view.composer.buffer.insert_text(event.data)

    def _ask_for_note(self) -> None:
        self._refusing = True

    def _refuse(self, _: KeyPressEvent) -> None:
        if self._refusing:
            self.finish(Decision("no", self.buffer.text.strip()))
