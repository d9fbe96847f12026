"""Keeping the footer true to a session."""

from contextlib import suppress

import anyio

from dropstone import AssistantMessage, Compaction, DropstoneError, Entry, Session, hookimpl
from dropstone_plugins.common.git import git
from dropstone_plugins.common.tokens import message_tokens
from dropstone_plugins.ui.terminal.view import View


class Figures:
    """The model and the branch may be slow to find, so they are looked up in the background."""

    def __init__(self, session: Session, view: View) -> None:
        self._session, self._footer, self._screen = session, view.composer.footer, view.screen
        self._stale = anyio.Event()
        self._footer.context_tokens = 0

    def refresh(self) -> None:
        self._footer.mode, self._footer.usage = self._session.agent.name, self._session.history.usage
        self._stale.set()
        self._screen.refresh()

    def count(self, entry: Entry) -> None:
        self._footer.usage = self._session.history.usage
        if isinstance(entry, AssistantMessage) and entry.usage and entry.usage.input:
            self._footer.context_tokens = entry.usage.input + entry.usage.output
        elif isinstance(entry, Compaction):
            self._footer.context_tokens = sum(map(message_tokens, entry.messages))

    @hookimpl
    def session_persist(self, session: Session, entry: Entry) -> None:
        if session is self._session:
            self.count(entry)

    @hookimpl
    def turn_start(self, session: Session) -> None:
        """A command may have chosen the mode and the model, and Tab starts from what is shown."""
        if session is self._session:
            self.refresh()

    async def follow(self) -> None:
        self.refresh()
        while True:
            await self._stale.wait()
            self._stale = anyio.Event()
            with suppress(DropstoneError, OSError):  # The next prompt says what is wrong.
                self._footer.model = await self._session.model()
            self._screen.refresh()
            with suppress(DropstoneError, OSError):
                branch = await git(self._session, "branch", "--show-current") if self._session.app.root else None
                self._footer.branch = (branch or b"").decode(errors="replace").strip()
            self._screen.refresh()
