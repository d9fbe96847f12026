"""What the user has approved for the session."""

import os
from collections.abc import AsyncIterator, Hashable, Iterable
from contextlib import asynccontextmanager

from dropstone import ToolInput
from dropstone_plugins.safety.permissions.needs import Need
from dropstone_plugins.safety.permissions.rules import EXTERNAL, Rule
from dropstone_plugins.safety.shared.protected import is_within


class Grants:
    """In `session.root.state`, so subagents share them. Each is a scope, and what else a call must have in common."""

    def __init__(self) -> None:
        self._given: set[tuple[str, Hashable]] = set()
        self._running: list[ToolInput] = []

    def add(self, grants: Iterable[tuple[str, Hashable]]) -> None:
        self._given.update(grants)

    def has(self, scope: str, exact: Hashable) -> bool:
        return (scope, exact) in self._given

    def covers(self, call: ToolInput, need: Need, rule: Rule | None) -> bool:
        """Whether an approval of the ordinary includes a need. It never includes what a rule singles out."""
        if need.key == EXTERNAL and self._is_searching(call, need.subject.absolute):
            return True
        if rule and rule.narrow:
            return False
        if need.key == EXTERNAL:  # Its scope ends in a folder.
            return any(is_within(need.scope, scope) for scope, exact in self._given if not exact)
        return self.has(need.scope, "")

    @asynccontextmanager
    async def running(self, call: ToolInput) -> AsyncIterator[None]:
        self._running.append(call)
        try:
            yield
        finally:
            self._running = [it for it in self._running if it is not call]

    def _is_searching(self, call: ToolInput, path: str) -> bool:
        """A search that may look in a folder, if only once, asks again for the files that it finds there."""
        outer = [it for it in self._running if it.session is call.session and it.call_id == call.call_id]
        folders = [os.path.realpath(folder) for it in outer for folder in it.access.reads]
        return not call.access.writes and any(is_within(path, folder) for folder in folders)
