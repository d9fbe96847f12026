"""Which messages outlive a compaction as they are."""

from collections.abc import Sequence
from dataclasses import replace

from dropstone import Message, Notice, ToolResult, UserMessage
from dropstone_plugins.agent.shared.context import history_tokens
from dropstone_plugins.agent.shared.excerpts import excerpt
from dropstone_plugins.common.tokens import message_tokens

SMALLEST_RESULT_BYTES = 200


def split_recent(messages: Sequence[Message], budget: int) -> tuple[Sequence[Message], list[Message]]:
    """The older messages, and the whole steps after them that fit in `budget` tokens."""
    cut, used = len(messages), 0
    for index in reversed(range(len(messages))):
        used += message_tokens(messages[index])
        if used > budget:
            break
        if not isinstance(messages[index], ToolResult):
            cut = index
    if cut == len(messages):
        return _squeeze_last_step(messages, budget)
    return messages[:cut], list(messages[cut:])


def users_words(messages: Sequence[Message], budget: int, has_latest: bool) -> list[Message]:
    """The user's messages that fit: the newest, then the first, which sets the task, then the rest backwards.

    If they include the latest prompt, it is kept whatever its size.
    """
    places = [index for index, message in enumerate(messages) if isinstance(message, UserMessage)]
    kept = set(places[-1:] if has_latest else ())
    for index in dict.fromkeys(places[-1:] + places[:1] + places[::-1]):
        if (size := message_tokens(messages[index])) <= budget:
            budget -= size
            kept.add(index)
    return [messages[index] for index in sorted(kept)]


def standing_notices(messages: Sequence[Message], current: dict[str, str]) -> list[Message]:
    """Those that nothing has superseded: the mode, the git state, nested instructions."""
    standing = {it.topic: it for it in messages if isinstance(it, Notice) and current.get(it.topic) == it.text}
    return list(standing.values())


def _squeeze_last_step(messages: Sequence[Message], budget: int) -> tuple[Sequence[Message], list[Message]]:
    """Results that the model has not read yet are cut, not dropped, or it would only ask for them again."""
    start = max((index for index, it in enumerate(messages) if not isinstance(it, ToolResult)), default=0)
    results = [it for it in messages[start:] if isinstance(it, ToolResult)]
    share = max(SMALLEST_RESULT_BYTES, 2 * budget // max(1, len(results)))
    step = list(messages[start : start + 1])
    step += [replace(it, output=excerpt(it.output, share), display={}) for it in results]
    return (messages[:start], step) if results and history_tokens(step) <= budget else (messages, [])
