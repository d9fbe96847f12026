"""Pieces of a request that the formats have in common."""

import json
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from dropstone import AssistantMessage, Image, Json, Message, Notice, Tool, ToolCall, ToolResult

REASONING_TYPES = ("thinking", "redacted_thinking", "reasoning")


def encode(value: Any) -> bytes:
    """Compact JSON. A lone surrogate, which servers refuse even when escaped, becomes a question mark."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def reply_text(reply: AssistantMessage) -> str:
    """Servers refuse a reply with nothing in it."""
    if reply.text.strip():
        return reply.text
    return "" if reply.calls else "(interrupted)" if reply.stop == "interrupted" else "(no reply)"


def parameters(tool: Tool) -> Json:
    return {"type": "object", "properties": {}} | tool.schema


def arguments(call: ToolCall) -> Json:
    """Servers refuse a history with arguments that are not a JSON object; the result says what was wrong."""
    try:
        parsed = json.loads(call.arguments, strict=False)
        json.dumps(parsed, allow_nan=False)
    except (ValueError, RecursionError):
        return {}
    return parsed if isinstance(parsed, dict) else {}


def arguments_text(call: ToolCall) -> str:
    return encode(arguments(call)).decode()


def legal(name: str, limit: int = 64) -> str:
    """A tool's name or a call's id as every server takes it. Different ones stay different."""
    safe = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    return name if name and name == safe[:limit] else f"{safe[: limit - 9]}_{zlib.crc32(encode(name)):08x}"


def data_url(image: Image) -> str:
    return f"data:{image.media_type};base64,{image.data}"


def images_after_results(messages: Sequence[Message]) -> Iterator[Message]:
    """For servers whose results hold text alone. Nothing may come between two results of one reply."""
    for _, run in groupby(messages, type):
        images: list[Image] = []
        for message in run:
            if isinstance(message, ToolResult) and message.images:
                images += message.images
                yield replace(message, images=[])
            else:
                yield message
        if images:
            yield Notice("The images from the results above:", images=images)


def in_original_order(parts: list[Json], calls: list[Json], call_type: str) -> list[Json]:
    """A reply's own parts, with each call filled in at the place that was kept for it."""
    ordered, remaining = [], iter(calls)
    for part in parts:
        if part["type"] != call_type:
            ordered.append(part)
        elif call := next(remaining, None):
            ordered.append(part | call)
    ordered += remaining
    while ordered and ordered[-1]["type"] in REASONING_TYPES:  # Servers refuse reasoning that led to nothing.
        ordered.pop()
    return ordered
