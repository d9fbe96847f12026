"""Write a Messages request."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import ClassVar

from dropstone import AssistantMessage, Image, Json, Message, Tool, ToolResult
from dropstone_plugins.providers.anthropic.reply import MessagesReader
from dropstone_plugins.providers.shared.parts import arguments, in_original_order, legal, parameters, reply_text
from dropstone_plugins.providers.shared.wire import Format

SMALLEST_BUDGET = 1024
BUDGETS = {"low": SMALLEST_BUDGET, "medium": 4096, "high": 16_000, "xhigh": 48_000}


class MessagesFormat(Format):
    path = "messages"
    reader = MessagesReader
    bound_to_prefix = True
    refusals: ClassVar[Mapping[str, str]] = {"cache_control": r"cache_control"}

    def fields(self) -> Json:
        # One breakpoint follows the tools and the system prompt. The top-level one moves with the last message,
        # and leaves the messages themselves as they were.
        cached: Json = {} if "cache_control" in self.quirks else {"cache_control": {"type": "ephemeral"}}
        fields = {"model": self.model.name, "stream": True, "max_tokens": self.model.output} | cached
        if self.request.system:
            fields["system"] = [{"type": "text", "text": self.request.system} | cached]
        if depth := self.depth():
            fields["output_config"] = {"effort": "low" if depth in ("none", "minimal") else depth}
        if "effort" not in self.quirks and (thinking := self._thinking(depth)):
            fields["thinking"] = thinking
        return fields

    def _thinking(self, depth: str | None) -> Json | None:
        if self.route.thinking == "budget":
            budget = min(BUDGETS[self.model.effort], self.model.output * 3 // 4)
            return {"type": "enabled", "budget_tokens": budget} if budget >= SMALLEST_BUDGET else None
        return {"type": "adaptive", "display": "summarized"} if depth else None

    def tool(self, tool: Tool) -> Json:
        return {"name": tool.name, "description": tool.description, "input_schema": parameters(tool)}

    def messages(self, messages: Sequence[Message], ids: Mapping[str, str]) -> Iterator[Json]:
        for replies, run in groupby(messages, lambda message: isinstance(message, AssistantMessage)):
            blocks = [block for message in run for block in self._blocks(message, ids)]
            yield {"role": "assistant" if replies else "user", "content": blocks}

    def _blocks(self, message: Message, ids: Mapping[str, str]) -> list[Json]:
        if isinstance(message, AssistantMessage):
            return self._reply(message, ids)
        text, images = self.content(message)
        blocks = [_text(text), *map(_image, images)]
        if not isinstance(message, ToolResult):
            return blocks
        call_id = legal(ids.get(message.call_id, message.call_id))
        result = {"type": "tool_result", "tool_use_id": call_id, "content": blocks if images else text}
        return [result | {"is_error": True} if message.error else result]

    def _reply(self, reply: AssistantMessage, ids: Mapping[str, str]) -> list[Json]:
        calls = [
            {"type": "tool_use", "id": legal(ids[it.id]), "name": legal(it.name), "input": arguments(it)}
            for it in reply.calls
        ]
        blocks = self.replayed(reply).get("blocks")
        if blocks and (calls or reply.text.strip()):
            return in_original_order(blocks, calls, "tool_use")
        return [_text(text), *calls] if (text := reply_text(reply)) else calls


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _image(image: Image) -> Json:
    return {"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": image.data}}
