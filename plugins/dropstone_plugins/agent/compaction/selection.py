"""Which messages outlive a compaction as they are."""

from collections.abc import Sequence
from dataclasses import replace

from dropstone import AssistantMessage, Message, Notice, ToolResult, UserMessage
from dropstone_plugins.agent.shared.context import history_tokens
from dropstone_plugins.agent.shared.excerpts import excerpt
from dropstone_plugins.common.tokens import message_tokens

SMALLEST_RESULT_BYTES = 200
CAUTIOUS_BYTES_PER_TOKEN = 2


def split_recent(messages: Sequence[Message], budget: int) -> tuple[Sequence[Message], list[Message]]:
    """The older messages, and the whole steps after them that fit in `budget` tokens."""
    cut, used = len(messages), 0
    for index in reversed(range(len(messages))):
        used += message_tokens(messages[index])
        if used > budget:
            break
        if not isinstance(messages[index], ToolResult):
            cut = index
    last_reply = max((index for index, it in enumerate(messages) if isinstance(it, AssistantMessage)), default=cut)
    if last_reply < cut and (step := _squeezed(messages[last_reply:], budget)):
        return messages[:last_reply], step
    return messages[:cut], list(messages[cut:])


def users_words(messages: Sequence[Message], budget: int, keep_newest: bool) -> list[Message]:
    """The user's messages that fit: the newest, then the first, which sets the task, then the rest backwards.

    With `keep_newest`, that one is kept whatever its size.
    """
    places = [index for index, message in enumerate(messages) if isinstance(message, UserMessage)]
    kept = set(places[-1:] if keep_newest else ())
    newest_then_first = places[-1:] + places[:1]
    for index in dict.fromkeys(newest_then_first + places[::-1]):
        if (size := message_tokens(messages[index])) <= budget:
            budget -= size
            kept.add(index)
    return [messages[index] for index in sorted(kept)]


def standing_notices(messages: Sequence[Message], current: dict[str, str]) -> list[Message]:
    """Those that nothing has superseded: the mode, the git state, nested instructions."""
    standing = {it.topic: it for it in messages if isinstance(it, Notice) and current.get(it.topic) == it.text}
    return list(standing.values())


def _squeezed(step: Sequence[Message], budget: int) -> list[Message]:
    """Results that the model has not read yet are cut, not dropped, or it would only ask for them again."""
    others = [it for it in step if not isinstance(it, ToolResult)]
    if not (results := len(step) - len(others)):
        return []
    share = max(SMALLEST_RESULT_BYTES, CAUTIOUS_BYTES_PER_TOKEN * (budget - history_tokens(others)) // results)
    cut = [
        replace(it, output=excerpt(it.output, share), display={}) if isinstance(it, ToolResult) else it for it in step
    ]
    return cut if history_tokens(cut) <= budget else []
