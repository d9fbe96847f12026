"""The `todowrite` tool: a checklist that outlives compaction and resume."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from dropstone import Record, Session, Tool, ToolInput, ToolResult, hookimpl

KEY = "todos"


class Todo(TypedDict):
    content: str
    status: Literal["pending", "in_progress", "completed", "cancelled"]
    priority: NotRequired[Literal["high", "medium", "low"] | None]


async def todowrite(call: ToolInput, todos: list[Todo]) -> ToolResult:
    """Replace your checklist, for work of 3+ steps."""
    session = call.session
    await session.append(Record(KEY, {"todos": todos, "compactions": session.history.compactions}))
    summary = f"{sum(todo['status'] == 'completed' for todo in todos)} of {len(todos)} done"
    return ToolResult(f"Saved: {summary}.", display={"todos": todos, "summary": summary})


@hookimpl
def register_tools() -> list[Tool]:
    return [Tool(todowrite, read_only=True, default="allow")]


@hookimpl
async def step_start(session: Session) -> None:
    """Repeat the list once the call that wrote it has been compacted away."""
    saved = session.history.records.get(KEY)
    if saved and saved["todos"] and saved["compactions"] < session.history.compactions:
        items = "".join(f"\n- [{todo['status']}] {todo['content']}" for todo in saved["todos"])
        await session.announce(KEY, f"Your todo list:{items}")
