"""May this call run?"""

import time
from collections.abc import Callable, Iterator
from itertools import islice

import anyio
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
SPACE_GAP_SECONDS = 1.5  # Likewise after a space, where people stop to think.


class ApprovalDialog(Dialog[Decision]):
    """All of the command or diff is shown: here if it fits, otherwise in the scrollback just above."""

    def __init__(self, view: View, dismiss: Callable[[], None], approval: Approval, asker: str) -> None:
        super().__init__(view, dismiss)
        self._approval, self._asker = approval, asker
        self._changes = diffs.without_sole_name(diffs.parse(approval.diff), approval.title)
        self._refusing = self._printed = False
        self._typing_until = self._refused_at = 0.0
        self._held = ""  # an answer that may begin a word
        choosing = Condition(lambda: not self._refusing)
        self.keys.add(Keys.Any, filter=choosing)(self._stray)
        for key in self._labels():
            for spelling in (key, key.upper()):
                self.keys.add(spelling, filter=choosing)(self._choose)
        self.keys.add("o", filter=Condition(self._just_refused))(lambda _: self.buffer.insert_text("no"))
        self.keys.add("enter")(self._refuse)

    async def print_if_long(self) -> None:
        if self._moves_above():
            await self.view.transcript.block(self._subject())

    def rows(self) -> list[str]:
        if self._moves_above():  # The window has shrunk.
            self.view.screen.print("", *self._subject())
        asker = Text(f" · asked by the {visible(self._asker)} subagent" if self._asker else "", "dim")
        title = self.painter.cropped(Text(f"? Allow {visible(self._approval.tool)}?", "bold yellow"), asker)
        subject = [self.painter.row(INDENT, Text("Shown in full above.", "dim"))] if self._printed else self._subject()
        return [title, *subject, "", *self._choices(), ""]

    def placeholder(self) -> str:
        return "What should it do instead?" if self._refusing else " / ".join(self._labels())

    def hints(self) -> str:
        if self._refusing:
            return "Enter to refuse, with or without a note · Esc to stop"
        return "Esc to stop · what you were typing is kept" if self.view.composer.buffer.text else "Esc to stop"

    def escape(self, event: KeyPressEvent) -> None:
        self.view.composer.put_back(self.buffer.text)
        super().escape(event)

    def paste(self, event: KeyPressEvent) -> None:
        paste = super().paste if self._refusing else self.view.composer.paste
        paste(event)

    def _moves_above(self) -> bool:
        """True once, when the command or diff does not fit and must be printed."""
        if self._printed or len(list(islice(self._subject(), self.room))) + len(self._choices()) + 3 <= self.room:
            return False
        self._printed, self.view.transcript.shown_diff = True, self._approval.diff
        return True

    def _labels(self) -> dict[str, tuple[str, str]]:
        """Each key on offer, its answer and what that covers."""
        session, always = self._approval.session, self._approval.always
        return {
            "y": ("Yes, for this session", f"covers {session}") if session else ("Yes", ""),
            "o": ("Only this once", ""),
            **({"a": ("Always", f"saves {always}")} if always else {}),
            "n": ("No", "you can say what to do instead"),
        }

    def _subject(self) -> Iterator[str]:
        approval = self._approval
        yield from self.painter.wrapped(Text(visible(approval.title).expandtabs(4), "bold"))
        yield from diffs.draw(self.painter, self._changes, visible)
        for reason in approval.reasons:
            yield from self.painter.wrapped(Text(f"Asked because {visible(reason)}.", "yellow"))

    def _choices(self) -> list[str]:
        rows: list[str] = []
        for key, (answer, meaning) in self._labels().items():
            if key == "n" or not self._refusing:
                label = Text.assemble((f"{INDENT}{key}  ", "bold cyan"), f"{answer:{LABEL_COLUMN}}")
                rows += self.painter.wrapped(Text(visible(meaning), "dim"), label, " " * len(label))
        return rows

    def _choose(self, event: KeyPressEvent) -> None:
        key, following = event.data.lower(), event.key_processor.input_queue
        begins_a_word = bool(following) and key != "n" and following[0].data.isprintable()
        if begins_a_word or self._held or time.monotonic() < self._typing_until:
            self._stray(event)
        elif key == "n":
            self._refusing, self._refused_at = True, time.monotonic()
        else:
            self._held = event.data
            event.app.create_background_task(self._allow_unless_a_word(key))

    async def _allow_unless_a_word(self, key: str) -> None:
        """Someone who starts to type "oh, wait" or "you must not" has allowed nothing."""
        await anyio.sleep(WORD_GAP_SECONDS)
        if self._held:
            for_session = key == "y" and self._approval.session
            self.finish(Decision("always" if key == "a" else "session" if for_session else "once"))

    def _stray(self, event: KeyPressEvent) -> None:
        """Other typing was meant for the input, and waits there."""
        if event.data.isprintable():
            text, self._held = self._held + event.data, ""
            self._typing_until = time.monotonic() + (SPACE_GAP_SECONDS if text.endswith(" ") else WORD_GAP_SECONDS)
            self.view.composer.buffer.insert_text(text)

    def _just_refused(self) -> bool:
        """The `n` may be the first letter of the note "no, ..."."""
        return not self.buffer.text and time.monotonic() - self._refused_at < WORD_GAP_SECONDS

    def _refuse(self, _: KeyPressEvent) -> None:
        if self._refusing:
            self.finish(Decision("no", self.buffer.text.strip()))
