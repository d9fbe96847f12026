"""`/compact` and `/context`."""

from collections import Counter

from dropstone import AssistantMessage, DropstoneError, Message, Reply, Session, ToolResult, UserMessage
from dropstone_plugins.agent.compaction.summary import Focus
from dropstone_plugins.agent.shared.context import compact, current_prefix, input_limit, next_request, request_tokens
from dropstone_plugins.common.tokens import message_tokens, text_tokens, tool_tokens


async def compact_now(session: Session, focus: str) -> Reply:
    if not any(isinstance(message, AssistantMessage) for message in session.history.messages):
        return Reply("There is nothing to compact yet.")
    before = await next_request(session)
    session.state(Focus).text = focus
    try:
        if not await compact(session, before):
            raise DropstoneError("The context could not be made smaller. It is unchanged.")
    finally:
        session.state(Focus).text = ""
    after = await next_request(session)
    return Reply(f"Compacted from about {request_tokens(before):,} to {request_tokens(after):,} tokens.")


async def show_context(session: Session, _: str) -> Reply:
    request, prefix = await next_request(session), await current_prefix(session)
    parts = Counter({f"Prompt: {name}": text_tokens(text) for name, text in prefix.sections.items()})
    parts[f"Tool definitions ({len(request.tools)})"] = sum(map(tool_tokens, request.tools))
    for message in request.messages:
        parts[_kind(message)] += message_tokens(message)
    used, window = request_tokens(request), request.model.context
    lines = [
        f"{request.model.id}: about {used:,} of {window:,} tokens ({used / window:.0%}).",
        f"Compaction starts at {input_limit(request.model):,}. Estimated shares:",
        *(f"{tokens:>9,} {tokens / window:>6.1%}  {name}" for name, tokens in parts.most_common() if tokens),
    ]
    return Reply("\n".join(lines))


def _kind(message: Message) -> str:
    if isinstance(message, ToolResult):
        return f"Results of {message.tool}"
    names: dict[type, str] = {UserMessage: "Your messages", AssistantMessage: "Replies and calls"}
    return names.get(type(message), "Notices, attachments and summaries")
