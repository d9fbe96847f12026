"""Write a Responses request."""

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from dropstone import AssistantMessage, Image, Json, Message, Tool, ToolResult
from dropstone_plugins.providers.responses.reply import ResponsesReader
from dropstone_plugins.providers.shared.parts import (
    arguments_text,
    data_url,
    images_after_results,
    in_original_order,
    legal,
    parameters,
    reply_text,
)
from dropstone_plugins.providers.shared.wire import Format


class ResponsesFormat(Format):
    path = "responses"
    messages_field = "input"
    reader = ResponsesReader
    refusals: ClassVar[Mapping[str, str]] = {
        "summary": r"reasoning.summar",
        "include": r"encrypted.content|['\"`]include['\"`]",
        "prompt_cache_key": r"prompt_cache_key",
        "output_limit": r"max_output_tokens",
    }

    def fields(self) -> Json:
        optional = {"include": ["reasoning.encrypted_content"], "prompt_cache_key": self.session_id}
        fields: Json = {"model": self.model.name, "stream": True, "store": False}
        fields |= {name: value for name, value in optional.items() if name not in self.quirks}
        if self.request.system:
            fields["instructions"] = self.request.system
        if self.route.output_known and "output_limit" not in self.quirks:
            fields["max_output_tokens"] = self.model.output
        if depth := self.depth():
            fields["reasoning"] = {"effort": depth} | ({} if "summary" in self.quirks else {"summary": "auto"})
        return fields

    def tool(self, tool: Tool) -> Json:
        described = {"name": tool.name, "description": tool.description, "parameters": parameters(tool)}
        return {"type": "function", **described, "strict": False}  # Strict would fill in optional arguments.

    def messages(self, messages: Sequence[Message], ids: Mapping[str, str]) -> Iterator[Json]:
        for message in images_after_results(messages):
            if isinstance(message, AssistantMessage):
                yield from self._reply(message, ids)
            elif isinstance(message, ToolResult):
                call_id = ids.get(message.call_id, message.call_id)
                yield {"type": "function_call_output", "call_id": call_id, "output": self.content(message)[0]}
            else:
                yield _user(*self.content(message))

    def _reply(self, reply: AssistantMessage, ids: Mapping[str, str]) -> Iterator[Json]:
        calls: list[Json] = [
            {"type": "function_call", "call_id": ids[it.id], "name": legal(it.name), "arguments": arguments_text(it)}
            for it in reply.calls
        ]
        items = self.replayed(reply).get("items", [])
        if items and (calls or reply.text.strip()):
            yield from in_original_order(items, calls, "function_call")
            return
        if text := reply_text(reply):
            phase = {"phase": reply.opaque["phase"]} if "phase" in reply.opaque else {}
            yield {"type": "message", "role": "assistant", "content": text} | phase
        yield from calls


def _user(text: str, images: list[Image]) -> Json:
    pictures = [{"type": "input_image", "image_url": data_url(image), "detail": "auto"} for image in images]
    return {"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}, *pictures]}
