"""The hooks through which a session reaches the editor."""

from collections.abc import Sequence
from contextlib import suppress

from acp import schema

from dropstone import (
    Alert,
    Approval,
    AssistantMessage,
    Compaction,
    Decision,
    Delta,
    DropstoneError,
    Entry,
    Event,
    Json,
    Logged,
    Question,
    Retry,
    Session,
    ToolProgress,
    ToolResult,
    ToolStarted,
    TurnFinished,
    UserMessage,
    hookimpl,
)
from dropstone_plugins.common.text import printable
from dropstone_plugins.ui.acp import asking
from dropstone_plugins.ui.acp.calls import Calls
from dropstone_plugins.ui.acp.editor import Editor, image_block, text_block
from dropstone_plugins.ui.shared.input import with_own_commands


class Listener:
    """Of a subagent, the editor is shown the calls but not the words: its report is the result of `task`."""

    def __init__(self, editor: Editor) -> None:
        self._editor, self.calls = editor, Calls(editor)
        self._streamed = False
        self._tokens = 0

    @hookimpl
    async def ui_render(self, session: Session, event: Event) -> None:
        match event:
            case Delta() if not session.parent:
                self._streamed = True
                await self._write(event.text, event.reasoning)
            case ToolStarted():
                await self.calls.start(session, event)
            case ToolProgress():
                await self.calls.progress(session, event)
            case Logged():
                await self._show(session, event.entry)
            case Retry():
                when = f" in {event.delay:.0f} s" if event.delay >= 1 else ""
                await self._editor.notify(f"{event.reason} The reply starts again{when}.")
            case Alert():
                await self._editor.notify(event.text, event.level)
            case TurnFinished() if not session.parent:
                self._streamed = False
                await self._send_totals(session)

    @hookimpl
    async def ui_approve(self, session: Session, approval: Approval) -> Decision | None:
        if not self._editor.session_id:
            return None
        return await asking.approve(self._editor, approval, await self.calls.proposal(session, approval))

    @hookimpl
    async def ui_ask(self, questions: list[Question]) -> list[list[str]] | None:
        return await asking.ask(self._editor, questions) if self._editor.has_forms and self._editor.session_id else None

    async def replay(self, session: Session, entries: Sequence[Entry]) -> None:
        for entry in with_own_commands(entries):
            if isinstance(entry, UserMessage):
                blocks = [text_block(entry.text), *map(image_block, entry.images)]
                for block in blocks:
                    await self._editor.send(schema.UserMessageChunk.model_validate({"content": block}))
            else:
                await self._show(session, entry)
        await self.calls.fail_unfinished()
        await self._send_totals(session)

    async def _show(self, session: Session, entry: Entry) -> None:
        match entry:
            case AssistantMessage():
                if not session.parent:
                    await self._complete(entry)
                for call in entry.calls:
                    await self.calls.plan(session, call)
            case ToolResult():
                await self.calls.finish(session, entry)
                if "todos" in entry.display and not session.parent:
                    await self._editor.send(_plan(entry.display["todos"]))
            case Compaction() if not session.parent:
                await self._editor.notify("The context was compacted.", "info")

    async def _complete(self, reply: AssistantMessage) -> None:
        if not self._streamed:
            await self._write(reply.reasoning, reasoning=True)
            await self._write(reply.text, reasoning=False)
        self._streamed = False
        self._tokens = reply.usage.input + reply.usage.output if reply.usage else self._tokens

    async def _write(self, text: str, reasoning: bool) -> None:
        if text:
            chunk = schema.AgentThoughtChunk if reasoning else schema.AgentMessageChunk
            await self._editor.send(chunk(content=text_block(text)))

    async def _send_totals(self, session: Session) -> None:
        if not self._tokens:
            return
        await self._editor.send(schema.SessionInfoUpdate(title=printable(session.info.title)))
        dollars = session.history.usage.cost
        cost = None if dollars is None else schema.Cost(amount=dollars, currency="USD")
        with suppress(DropstoneError):  # The next prompt says what is wrong with the model.
            size = (await session.model()).context
            await self._editor.send(schema.UsageUpdate(used=self._tokens, size=size, cost=cost))


def _plan(todos: list[Json]) -> schema.AgentPlanUpdate:
    entries = [
        schema.PlanEntry(content=printable(it["content"]), status=it["status"], priority=it.get("priority") or "medium")
        for it in todos
        if it["status"] != "cancelled"  # The protocol has no such status.
    ]
    return schema.AgentPlanUpdate(entries=entries)
