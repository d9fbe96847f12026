"""What the menu offers: a session's commands and the project's paths."""

import re

import anyio

from dropstone import Session
from dropstone_plugins.ui.terminal.files import best_matches, list_paths
from dropstone_plugins.ui.terminal.menu import Choice

MOST_CHOICES = 30
FRESH_SECONDS = 5


class Completions:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._paths: list[str] = []
        self._walked: anyio.Event | None = None
        self._last_used = 0.0

    def forget_paths(self) -> None:
        self._walked = None

    async def find(self, token: str) -> list[Choice]:
        if token.startswith("/"):
            return await self._commands(token[1:].lower())
        found = await best_matches(await self._current_paths(), token[1:].removeprefix('"'), MOST_CHOICES)
        return [Choice(f'@"{path}"' if re.search(r"\s", path) else f"@{path}") for path in found]

    async def _commands(self, query: str) -> list[Choice]:
        found = [it for it in (await self._session.commands()).values() if query in it.name.lower()]
        found.sort(key=lambda it: (not it.name.lower().startswith(query), it.name))
        return [Choice(f"/{it.name}", it.hint, it.description) for it in found]

    async def _current_paths(self) -> list[str]:
        """One walk serves a whole run of keys, and goes on though the key that began it is superseded."""
        if self._walked is None or (self._walked.is_set() and anyio.current_time() - self._last_used > FRESH_SECONDS):
            self._walked = anyio.Event()
            self._session.tasks.start_soon(self._walk, self._walked)
        await self._walked.wait()
        self._last_used = anyio.current_time()
        return self._paths

    async def _walk(self, done: anyio.Event) -> None:
        self._paths = await anyio.to_thread.run_sync(list_paths, self._session.app.cwd, self._session.app.root)
        self._last_used = anyio.current_time()
        done.set()
