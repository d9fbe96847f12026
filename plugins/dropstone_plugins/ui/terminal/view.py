"""Hears the sessions' events and keeps the transcript and the live area in step with them."""

from collections.abc import Callable

import anyio
from rich.text import Text

from dropstone import (
    Alert,
    Delta,
    Event,
    Logged,
    Retry,
    Session,
    ToolProgress,
    ToolResult,
    ToolStarted,
    TurnFinished,
    TurnStarted,
    UserMessage,
    hookimpl,
)
from dropstone_plugins.ui.terminal.activity import SPIN_SECONDS, Activity, RunningCall, Subagent
from dropstone_plugins.ui.terminal.calls import failed
from dropstone_plugins.ui.terminal.composer import Composer
from dropstone_plugins.ui.terminal.paint import INDENT, one_line
from dropstone_plugins.ui.terminal.screen import Screen
from dropstone_plugins.ui.terminal.transcript import Transcript


class View:
    def __init__(self, screen: Screen, composer: Composer) -> None:
        self.screen, self.composer = screen, composer
        self.transcript, self.activity = Transcript(screen, composer.pastes), Activity()
        self.queued: Callable[[], list[str]] = list  # lines that were sent and wait their turn
        screen.tail, composer.has_queued = self._tail, lambda: bool(self.queued())

    @hookimpl
    async def ui_render(self, session: Session, event: Event) -> None:
        if isinstance(event, Alert):
            style, mark = ("yellow", "!") if event.level == "warning" else ("dim", " ")
            await self.transcript.note(event.text, style, mark)
        elif session.parent:
            await self._from_subagent(session, event)
        else:
            self._track(event)
            await self._print(event)
        self.screen.refresh()

    async def spin(self) -> None:
        while True:
            self.screen.refresh()
            await anyio.sleep(SPIN_SECONDS)

    async def settle(self) -> None:
        """Print whatever was still live when the work stopped."""
        await self.transcript.end_reply()
        for result in self.activity.end():
            await self.transcript.result(result)
        self.screen.refresh()

    def _track(self, event: Event) -> None:
        activity = self.activity
        match event:
            case TurnStarted():
                activity.label = "Working"
            case Delta():
                activity.label = "Thinking" if event.reasoning else "Working"
            case Retry():
                activity.count_down(event)
            case ToolStarted():
                activity.label, activity.calls[event.call_id] = "Working", RunningCall(event)
            case ToolProgress() if event.call_id in activity.calls:
                activity.calls[event.call_id].add(event.text)

    async def _print(self, event: Event) -> None:
        match event:
            case Delta():
                await self.transcript.delta(event.text, event.reasoning)
            case Retry():
                await self.transcript.void_reply(event.reason)
            case Logged(ToolResult() as result):
                call = self.activity.calls.pop(result.call_id, None)
                await self.transcript.result(call.completed_by(result) if call else result)
            case Logged(entry) if not isinstance(entry, UserMessage):  # The conversation shows those as they are sent.
                await self.transcript.entry(entry)

    async def _from_subagent(self, session: Session, event: Event) -> None:
        subagents = self.activity.subagents
        match event:
            case TurnStarted():
                subagents[session.id] = Subagent(session)
            case TurnFinished():
                subagents.pop(session.id, None)
            case ToolStarted() if session.id in subagents:
                subagents[session.id].calls += 1
                subagents[session.id].doing = f"{event.tool} {event.title}"
            case Retry() if session.id in subagents:
                subagents[session.id].doing = f"retrying: {event.reason}"
            case Logged(ToolResult() as result) if failed(result) or result.display.get("diff"):
                await self.transcript.result(result, lead="↳ ")

    def _tail(self) -> list[str]:
        painter, activity = self.transcript.painter, self.activity
        rows = list(self.transcript.preview())
        if running := activity.rows(painter):
            rows += running if self.transcript.after_short_call else ["", *running]
        at_input = self.screen.pane is self.composer
        if activity.label and at_input:
            rows += ["", activity.status(painter)]
        hint = Text(" · queued, ↑ to edit" if at_input else " · queued", "dim")
        rows += [painter.cropped(Text(f"{INDENT}› ", "cyan"), one_line(line), keep=hint) for line in self.queued()]
        return rows if activity.label and at_input else [*rows, ""]
