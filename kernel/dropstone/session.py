"""One conversation: an append-only log, and the way plugins reach each other while it is open."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

import anyio

from dropstone.contributions import Agent, Command, Model, ModelRequest, SessionInfo
from dropstone.errors import DropstoneError, describe
from dropstone.events import Alert, Approval, Decision, Event, Logged, Question, TurnFinished, TurnStarted
from dropstone.history import History
from dropstone.messages import AssistantMessage, Entry, Image, Notice, Record, UserMessage
from dropstone.state import State

if TYPE_CHECKING:
    from anyio.abc import TaskGroup

    from dropstone.app import App
    from dropstone.tools import Tool


class Session:
    """Made by `App.open_session`. Tasks started in `tasks` are cancelled when it closes."""

    def __init__(self, app: App, info: SessionInfo, agent: Agent, parent: Session | None, tasks: TaskGroup) -> None:
        self.app, self.info, self.id, self.agent, self.parent, self.tasks = app, info, info.id, agent, parent, tasks
        self.lineage: list[Session] = [self, *(parent.lineage if parent else ())]
        self.root = self.lineage[-1]
        self.history = History()
        self.state = State()  # `root.state` is shared with subagents
        self.inbox: list[UserMessage] = []  # corrections that the loop has yet to read
        self._unsaved: list[Entry] = []
        self._tools: dict[str, Tool] | None = None
        self._turn = anyio.CancelScope()
        self._reported: set[str] = set()
        self._attention: anyio.Lock = parent._attention if parent else anyio.Lock()  # One question at a time.

    async def prompt(self, text: str, images: Sequence[Image] = ()) -> TurnFinished:
        """Work on a prompt until the model stops, fails or is interrupted."""
        outcome, message = TurnFinished("interrupted"), UserMessage(text, list(images))
        self._reported.clear()
        try:
            with anyio.CancelScope() as self._turn:
                await self.emit(TurnStarted(text))
                answer = await self.app.hooks.require("agent_run", "the loop", session=self, message=message)
                outcome = TurnFinished("finished", answer)
        except (DropstoneError, PermissionError) as error:
            outcome = TurnFinished("failed", "", error if isinstance(error, DropstoneError) else DropstoneError(error))
        finally:
            with anyio.CancelScope(shield=True):
                await self.emit(outcome)
        return outcome

    def interrupt(self) -> None:
        self._turn.cancel()

    async def append(self, entry: Entry) -> None:
        """Store an entry, then tell the plugins. Records alone do not make a session worth listing."""
        with anyio.CancelScope(shield=True):
            if isinstance(entry, Record) and not self.history.messages:
                self._unsaved.append(entry)
            else:
                if isinstance(entry, UserMessage) and not self.info.title:
                    self.info.title = " ".join(entry.text[:400].split())[:80]
                self.info.updated = time.time()
                await (await self.app.store()).append(self.info, [*self._unsaved, entry])
                self._unsaved.clear()
            self.history.apply(entry)
            await self.app.hooks.answers("session_persist", self.report, session=self, entry=entry)
            await self.emit(Logged(entry))

    async def announce(self, topic: str, text: str) -> None:
        """Append a notice, unless it is what the model last read on this topic."""
        if self.history.notices.get(topic) != text:
            await self.append(Notice(text, topic))

    async def emit(self, event: Event) -> None:
        on_error = _ignore if isinstance(event, Alert) else self.report  # A report is an alert too.
        await self.app.hooks.answers("ui_render", on_error, session=self, event=event)

    async def report(self, error: Exception) -> None:
        """Tell the user of a failure. One that recurs at every step is told once in a turn."""
        if (text := describe(error)) not in self._reported:
            self._reported.add(text)
            await self.emit(Alert(text))

    async def approve(self, approval: Approval) -> Decision | None:
        """None when nobody can answer."""
        async with self._attention:
            decision: Decision | None = await self.app.hooks.first("ui_approve", session=self, approval=approval)
        return decision

    async def ask(self, *questions: Question) -> list[list[str]] | None:
        """The answers to each question; `[]` if the user dismissed them, None when nobody can answer."""
        async with self._attention:
            answers: list[list[str]] | None = await self.app.hooks.first("ui_ask", session=self, questions=[*questions])
        return answers

    async def tools(self) -> dict[str, Tool]:
        if self._tools is None:
            self._tools = await self.app.hooks.gather("register_tools", self.report, session=self)
        return self._tools

    def refresh_tools(self) -> None:
        self._tools = None

    async def commands(self) -> dict[str, Command]:
        return await self.app.hooks.gather("register_commands", self.report, session=self)

    async def model(self) -> Model:
        model: Model = await self.app.hooks.require("model_select", "the `models` plugin", session=self)
        return model

    async def complete(self, request: ModelRequest) -> AssistantMessage:
        missing = f"a provider for the {request.model.api} format"
        reply: AssistantMessage = await self.app.hooks.require("model_call", missing, session=self, request=request)
        return reply


async def _ignore(error: Exception) -> None:
    pass
