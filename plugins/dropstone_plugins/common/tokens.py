"""Estimates of size in tokens, for when no server has counted them."""

import json

from dropstone import AssistantMessage, Message, Model, Tool, ToolResult

BYTES_PER_TOKEN = 3.5  # Low on purpose: code and logs are denser than prose.
IMAGE_TOKENS = 1500
MESSAGE_TOKENS = 8
RESULT_BYTES = 50 * 1024
RESULT_LINES = 2000


def text_tokens(text: str) -> int:
    return int(len(text.encode(errors="replace")) / BYTES_PER_TOKEN)


def tool_tokens(tool: Tool) -> int:
    return MESSAGE_TOKENS + text_tokens(tool.name + tool.description + json.dumps(tool.schema, separators=(",", ":")))


def message_tokens(message: Message) -> int:
    if isinstance(message, AssistantMessage):
        calls = sum(MESSAGE_TOKENS + text_tokens(call.name + call.arguments) for call in message.calls)
        return MESSAGE_TOKENS + text_tokens(message.text + message.reasoning) + calls
    text = message.output if isinstance(message, ToolResult) else message.text
    return MESSAGE_TOKENS + text_tokens(text) + IMAGE_TOKENS * len(message.images)


def result_budget(model: Model) -> int:
    """The most bytes that one tool result may have: an eighth of a small window."""
    return min(RESULT_BYTES, max(1024, int(model.context * BYTES_PER_TOKEN) // 8))
