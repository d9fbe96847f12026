"""Run the calls of one reply. Each gets a result, whatever happens."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby

import anyio

from dropstone import (
    AssistantMessage,
    DropstoneError,
    Question,
    Session,
    Tool,
    ToolCall,
    ToolResult,
    UserMessage,
    call_tool,
)
from dropstone_plugins.agent.loop.corrections import has_corrections

INTERRUPTED = "Interrupted. The call may not have run, or only in part; check before you repeat it."
SKIPPED = "Not run: the user sent a new message first."
CUT_OFF = "Not run: the reply reached your output limit during this call. Do the work in smaller calls."
REPEAT_LIMIT = 3


class RepeatGuard:
    """Notices a model that makes the same call again and again and gets the same result."""

    def __init__(self) -> None:
        self._last: object = None
        self._count = 0

    async def note(self, session: Session, call: ToolCall, result: ToolResult) -> None:
        seen = (call.name, _arguments(call), result.output)
        self._last, self._count = seen, self._count + 1 if seen == self._last else 1
        if self._count < REPEAT_LIMIT:
            return
        self._count = 0
        problem = f"The model made the same {call.name} call {REPEAT_LIMIT} times with the same result."
        options = {"Stop": "End this turn", "Continue": "Let it go on"}
        match await session.ask(Question("Repeating", f"{problem} What now?", options)):
            case [["Continue"]]:
                pass
            case [[advice]] if advice != "Stop":
                session.inbox.append(UserMessage(advice))
            case _:
                raise DropstoneError(f"{problem} Stopped.")


async def run_calls(session: Session, reply: AssistantMessage, repeats: RepeatGuard) -> None:
    results: dict[str, ToolResult] = {}

    async def run(call: ToolCall) -> None:
        if reply.stop == "length" and call is reply.calls[-1]:  # Its arguments may be valid JSON and yet not whole.
            results[call.id] = ToolResult(CUT_OFF, error=True, call_id=call.id, tool=call.name)
        else:
            results[call.id] = await call_tool(session, call)
        await session.append(results[call.id])

    for batch in _batches(reply.calls, await session.tools()):
        if has_corrections(session):
            await close_open_calls(session, SKIPPED)
            return
        if len(batch) == 1:
            await run(batch[0])
        else:
            async with anyio.create_task_group() as together:
                for call in batch:
                    together.start_soon(run, call)
        for call in batch:
            await repeats.note(session, call, results[call.id])


async def close_open_calls(session: Session, reason: str = INTERRUPTED) -> None:
    for call in list(session.history.unanswered):
        await session.append(ToolResult(reason, error=True, call_id=call.id, tool=call.name))


def _batches(calls: list[ToolCall], tools: dict[str, Tool]) -> Iterator[list[ToolCall]]:
    """Neighbours that may run together share a batch; any other call has its own."""

    def is_parallel(call: ToolCall) -> bool:
        parallel = call.name in tools and tools[call.name].parallel
        if not callable(parallel):
            return parallel
        with suppress(Exception):  # The arguments are not validated yet; bad ones fail in their turn.
            return parallel(json.loads(call.arguments))
        return False

    for parallel, group in groupby(calls, is_parallel):
        neighbours = list(group)
        yield from [neighbours] if parallel else ([call] for call in neighbours)


def _arguments(call: ToolCall) -> object:
    try:
        return json.loads(call.arguments)
    except (ValueError, RecursionError):
        return call.arguments
