"""Compaction: a summary in place of older steps, with `/compact` and `/context`."""

from dropstone import Command, Message, ModelRequest, Session, hookimpl


@hookimpl
async def context_compact(session: Session, request: ModelRequest, budget: int) -> list[Message]:
    from dropstone_plugins.agent.compaction.summary import compacted

    return await compacted(session, request, budget)


@hookimpl
def register_commands() -> list[Command]:
    from dropstone_plugins.agent.compaction.commands import compact_now, show_context

    return [
        Command("compact", "Summarise older steps to free the window", compact_now, "[what to keep]"),
        Command("context", "Show what fills the window", show_context),
    ]
