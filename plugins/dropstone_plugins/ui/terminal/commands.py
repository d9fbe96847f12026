"""The slash commands that belong to the terminal."""

import time
from collections.abc import Callable

from dropstone import Command, DropstoneError, Options, Question, Reply, Session, hookimpl
from dropstone_plugins.ui.terminal.composer import Request
from dropstone_plugins.ui.terminal.dialogs import Dialogs
from dropstone_plugins.ui.terminal.view import View

KEYS = {
    "Enter": "Send; while it works, queue a correction",
    "Ctrl+J": "New line (or Alt+Enter, or \\ then Enter)",
    "Esc": "Stop the reply or the running call",
    "Tab": "Build or Plan; in a menu, complete",
    "Ctrl+T": "Next effort",
    "Ctrl+O": "The last output in full",
    "↑, Ctrl+R": "Earlier prompts; search them",
    "Ctrl+G": "Edit the input in $EDITOR",
    "Ctrl+C": "Clear the input; stop; exit",
    "@path": "Attach a file, folder or image",
    "!command": "Run it and show the model its output",
}
AGES = ((86400, "d"), (3600, "h"), (60, "min"))


def changes_session(line: str) -> bool:
    """What is sent after such a line is meant for the next session."""
    return line.split()[0] in ("/new", "/fork", "/sessions")


class Commands:
    """`leave` closes the session and opens the one that its options describe, or exits on None."""

    def __init__(self, view: View, dialogs: Dialogs, leave: Callable[[Options | None], None]) -> None:
        self._view, self._dialogs, self._leave = view, dialogs, leave

    @hookimpl
    def register_commands(self) -> list[Command]:
        return [
            Command("help", "List the keys and commands", self._help),
            Command("new", "Start a new session", self._new),
            Command("sessions", "Search earlier sessions and resume one", self._sessions),
            Command("fork", "Go on in a copy of this session", self._fork),
            Command("editor", "Write the prompt in $EDITOR", self._editor),
            Command("exit", "Leave Dropstone", self._exit),
        ]

    async def _help(self, session: Session, _: str) -> Reply:
        commands = sorted((await session.commands()).items())
        await self._view.transcript.glossary(KEYS)
        await self._view.transcript.glossary({f"/{name} {it.hint}".strip(): it.description for name, it in commands})
        return Reply()

    async def _new(self, session: Session, rest: str) -> Reply:
        self._view.composer.put_back(rest)
        return self._switch(session, "")

    async def _fork(self, session: Session, rest: str) -> Reply:
        self._view.composer.put_back(rest)
        if not session.info.updated:
            raise DropstoneError("This session is empty, so there is nothing to fork yet.")
        return self._switch(session, session.id, fork=True)

    async def _sessions(self, session: Session, rest: str) -> Reply:
        self._view.composer.put_back(rest)
        app = session.app
        here = [it for it in await (await app.store()).sessions() if it.directory == str(app.cwd) and not it.parent]
        others = {f"{it.title or 'Untitled'}  {it.id}": it for it in here if it.id != session.id}
        if not others:
            return Reply("There are no other sessions in this directory.")
        options = {label: _age(info.updated) for label, info in others.items()}
        chosen = await self._dialogs.pick(Question("Sessions", "Resume which one?", options))
        return self._switch(session, others[chosen].id) if chosen else Reply()

    async def _editor(self, session: Session, text: str) -> Reply:
        self._view.composer.put_back(text)
        self._view.composer.request(Request.OPEN_EDITOR)
        return Reply()

    async def _exit(self, session: Session, _: str) -> Reply:
        self._leave(None)
        return Reply()

    def _switch(self, session: Session, to: str, fork: bool = False) -> Reply:
        """The mode is carried over, so that changing sessions never ends Plan mode unnoticed."""
        agent = "" if session.agent.name == "build" else session.agent.name
        self._leave(session.app.options._replace(session=to, resume=False, fork=fork, agent=agent))
        return Reply()


def _age(updated: float) -> str:
    seconds = time.time() - updated
    return next((f"{int(seconds // size)} {unit} ago" for size, unit in AGES if seconds >= size), "just now")
