"""Have the model summarise the older part of a conversation."""

from collections.abc import Sequence

from dropstone import (
    Alert,
    AssistantMessage,
    ContextOverflow,
    Event,
    Message,
    ModelError,
    ModelRequest,
    Notice,
    Retry,
    Session,
    ToolResult,
    UserMessage,
)
from dropstone_plugins.agent.compaction.selection import split_recent, standing_notices, users_words
from dropstone_plugins.agent.shared.context import history_tokens, input_limit
from dropstone_plugins.agent.shared.excerpts import excerpt

VERBATIM_TOKENS = 20_000  # the most for the user's words, and again for recent steps
DETAIL_BYTES = 4_000  # of each call and result in the transcript
ATTEMPTS = 3
SYSTEM = "You write handover notes for a coding agent whose context is full. You do not continue its work."
INSTRUCTION = """Write the notes that the agent needs to carry on from the transcript above, in under {words} words:
the goal and every constraint the user set; what is done, with file paths; decisions and why; what failed;
and the next steps. Keep exact names, commands and error texts. Carry over what earlier notes still need. {focus}"""


class Focus:
    """What the user asked this summary to keep."""

    text = ""


async def compacted(session: Session, request: ModelRequest, budget: int) -> list[Message]:
    target = min(budget, history_tokens(request.messages) // 2)
    older, recent = split_recent(request.messages, min(target * 2 // 5, VERBATIM_TOKENS))
    await session.emit(Alert("Compacting the conversation…", "info"))
    summary = await _summarise(session, request, older, words=max(100, min(target // 8, 1500)))
    notices = [
        Notice(f"Summary of the earlier conversation (the user's own words follow):\n{summary}"),
        *standing_notices(older, session.history.notices),
    ]
    # The user's words get all that is left of the budget, and never less than recent steps may have.
    spare = max(budget - history_tokens([*notices, *recent]), budget * 2 // 5)
    prompt_is_older = not any(isinstance(message, UserMessage) for message in recent)
    return [*notices, *users_words(older, min(spare, VERBATIM_TOKENS), keep_newest=prompt_is_older), *recent]


async def _summarise(session: Session, request: ModelRequest, older: Sequence[Message], words: int) -> str:
    async def only_retries(event: Event) -> None:
        if isinstance(event, Retry):
            await session.emit(event)

    instruction = INSTRUCTION.format(words=words, focus=session.state(Focus).text)
    transcript = excerpt("\n\n".join(map(_transcribe, older)), input_limit(request.model) * 5 // 2)
    for _ in range(ATTEMPTS):
        ask = UserMessage(f"<transcript>\n{transcript}\n</transcript>\n\n{instruction}")
        try:
            reply = await session.complete(ModelRequest(request.model, SYSTEM, [ask], [], only_retries))
        except ContextOverflow:
            transcript = excerpt(transcript, len(transcript) // 3)
            continue
        if reply.usage:
            await session.append(reply.usage)
        if reply.stop == "refusal" or not reply.text.strip():
            raise ModelError("The model gave no summary, so nothing was replaced.")
        return reply.text.strip()
    raise ModelError("Even a shortened transcript does not fit the window, so nothing was replaced.")


def _transcribe(message: Message) -> str:
    match message:
        case UserMessage():
            return f"User: {message.text}"
        case Notice():
            return f"Notice: {excerpt(message.text, DETAIL_BYTES) if message.topic else message.text}"
        case AssistantMessage():
            calls = (f"\nCall {call.name}: {excerpt(call.arguments, DETAIL_BYTES)}" for call in message.calls)
            return f"Agent: {message.text}{''.join(calls)}"
        case ToolResult():
            return f"Result: {excerpt(message.output, DETAIL_BYTES)}"
