"""Estimates of size in tokens, for when no server has counted them."""

import json

from dropstone import AssistantMessage, Message, Tool, ToolResult

BYTES_PER_TOKEN = 3.5  # Low on purpose: code and logs are denser than prose.
IMAGE_TOKENS = 1500
MESSAGE_TOKENS = 8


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
