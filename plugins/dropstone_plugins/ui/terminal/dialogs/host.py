"""Putting a dialog on the screen at a moment when no key can answer it by accident."""

from typing import TypeVar

import anyio

from dropstone import Approval, Decision, Question, Session, hookimpl
from dropstone_plugins.ui.terminal.dialogs.approval import ApprovalDialog
from dropstone_plugins.ui.terminal.dialogs.base import Dialog
from dropstone_plugins.ui.terminal.dialogs.questions import QuestionDialog
from dropstone_plugins.ui.terminal.view import View

T = TypeVar("T")
TYPING_PAUSE_SECONDS, KEY_PAUSE_SECONDS = 1.0, 0.15


class Dialogs:
    def __init__(self, view: View) -> None:
        self._view = view
        self._one_at_a_time = anyio.Lock()

    @hookimpl
    async def ui_approve(self, session: Session, approval: Approval) -> Decision:
        asker = session.agent.name if session.parent else ""
        dialog = ApprovalDialog(self._view, session.root.interrupt, approval, asker)
        await dialog.print_if_long()
        return await self._show(dialog) or Decision("no")

    @hookimpl
    async def ui_ask(self, session: Session, questions: list[Question]) -> list[list[str]]:
        return await self._show(QuestionDialog(self._view, session.root.interrupt, questions, open_ended=True)) or []

    async def pick(self, question: Question) -> str | None:
        """The label of one of the options, or None."""
        answers = await self._show(QuestionDialog(self._view, lambda: None, [question], open_ended=False))
        return answers[0][0] if answers else None

    async def _show(self, dialog: Dialog[T]) -> T | None:
        screen = self._view.screen
        async with self._one_at_a_time:
            await self._pause_in_typing()
            screen.focus(dialog)
            try:
                await dialog.closed.wait()
            finally:
                screen.focus(self._view.composer)
        return dialog.answer

    async def _pause_in_typing(self) -> None:
        screen, draft = self._view.screen, self._view.composer.buffer
        while True:
            pause = TYPING_PAUSE_SECONDS if draft.text else KEY_PAUSE_SECONDS
            if screen.takes_keys and screen.keyboard.idle_seconds >= pause:
                return
            await anyio.sleep(KEY_PAUSE_SECONDS / 5)
