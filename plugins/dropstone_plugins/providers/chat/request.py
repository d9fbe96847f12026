"""Write a Chat Completions request."""

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from dropstone import AssistantMessage, Image, Json, Message, Tool, ToolResult
from dropstone_plugins.providers.chat.reply import ChatReader
from dropstone_plugins.providers.shared.parts import (
    arguments_text,
    data_url,
    images_after_results,
    legal,
    parameters,
    reply_text,
)
from dropstone_plugins.providers.shared.wire import Format

UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}


class ChatFormat(Format):
    path = "chat/completions"
    reader = ChatReader
    refusals: ClassVar[Mapping[str, str]] = {
        "max_tokens": r"use .?max_completion_tokens",
        "output_limit": r"max_(completion_)?tokens",
        "stream_options": r"stream_options|include_usage",
        "no_reasoning": r"reasoning_content.{0,60}(passed back|missing)|missing .?reasoning_content",
        "unsigned_calls": r"missing a .?thought.signature",
        "reasoning_field": r"reasoning_content|messages.{0,40}\breasoning\b",
        "tools_with_effort": r"function tools with reasoning_effort",
    }

    def fields(self) -> Json:
        fields: Json = {"model": self.model.name, "stream": True}
        if "stream_options" not in self.quirks:
            fields["stream_options"] = {"include_usage": True}
        if self.route.output_known and "output_limit" not in self.quirks:
            renamed = self.route.preset == "openai" or "max_tokens" in self.quirks
            fields["max_completion_tokens" if renamed else "max_tokens"] = self.model.output
        if self.route.preset == "openrouter" and self.model.name.startswith("anthropic/"):
            fields["cache_control"] = {"type": "ephemeral"}
        return fields | self._reasoning()

    def _reasoning(self) -> Json:
        if "tools_with_effort" in self.quirks:
            return {"reasoning_effort": "none"}
        if not (depth := self.depth()):
            return {}
        return {"reasoning": {"effort": depth}} if self.route.preset == "openrouter" else {"reasoning_effort": depth}

    def tool(self, tool: Tool) -> Json:
        function = {"name": tool.name, "description": tool.description, "parameters": parameters(tool)}
        return {"type": "function", "function": function}

    def opening(self) -> list[Json]:
        return [{"role": "system", "content": self.request.system}] if self.request.system else []

    def messages(self, messages: Sequence[Message], ids: Mapping[str, str]) -> Iterator[Json]:
        for message in images_after_results(messages):
            if isinstance(message, AssistantMessage):
                yield self._reply(message, ids)
            elif isinstance(message, ToolResult):
                call_id = ids.get(message.call_id, message.call_id)
                yield {"role": "tool", "tool_call_id": call_id, "content": self.content(message)[0]}
            else:
                yield _user(*self.content(message))

    def _reply(self, reply: AssistantMessage, ids: Mapping[str, str]) -> Json:
        replayed = self.replayed(reply)
        message: Json = {"role": "assistant", "content": reply_text(reply)}
        if "reasoning_details" in replayed:
            message["reasoning_details"] = replayed["reasoning_details"]
        if reply.calls:
            message["tool_calls"] = self._calls(reply, replayed, ids)
        return message | self._reasoning_text(reply, replayed)

    def _calls(self, reply: AssistantMessage, replayed: Json, ids: Mapping[str, str]) -> list[Json]:
        calls: list[Json] = [
            {
                "id": ids[it.id],
                "type": "function",
                "function": {"name": legal(it.name), "arguments": arguments_text(it)},
            }
            for it in reply.calls
        ]
        for call, extra in zip(calls, replayed.get("extra_content") or self._stand_in_signature(), strict=False):
            if extra:
                call["extra_content"] = extra
        return calls

    def _stand_in_signature(self) -> list[Json]:
        """Gemini wants a signature on a reply's first call, even if another model made it."""
        return [UNSIGNED] if self.route.preset == "gemini" or "unsigned_calls" in self.quirks else []

    def _reasoning_text(self, reply: AssistantMessage, replayed: Json) -> Json:
        """Reasoning that led to calls goes back in the field that it came in. DeepSeek wants it on every reply."""
        field = replayed.get("reasoning_field")
        if self.route.preset == "deepseek" or "no_reasoning" in self.quirks:
            return {"reasoning_content": reply.reasoning if field else ""}
        wanted = reply.calls and "reasoning_details" not in replayed and "reasoning_field" not in self.quirks
        return {field: reply.reasoning} if field and wanted else {}


def _user(text: str, images: list[Image]) -> Json:
    pictures = [{"type": "image_url", "image_url": {"url": data_url(image)}} for image in images]
    return {"role": "user", "content": [{"type": "text", "text": text}, *pictures] if images else text}
