"""Read a Responses stream."""

from dropstone import Json, ToolCall, Usage
from dropstone_plugins.providers.shared.failures import Cut, Failure
from dropstone_plugins.providers.shared.wire import Reader, count


class ResponsesReader(Reader):
    def __init__(self) -> None:
        super().__init__()
        self._items: list[Json] = []  # as they will be replayed
        self._calls: list[ToolCall] = []
        self._streamed = False  # whether the current message's text has come as deltas

    def feed(self, event: Json) -> None:
        match event.get("type"):
            case "response.output_text.delta" | "response.refusal.delta":
                self.show(event["delta"])
                self._streamed = True
            case "response.reasoning_summary_text.delta" | "response.reasoning_text.delta":
                self.show(event["delta"], reasoning=True)
            case "response.reasoning_summary_part.added" if self.deltas and self.deltas[-1].reasoning:
                self.show("\n\n", reasoning=True)
            case "response.output_item.added" if event["item"].get("type") == "message":
                if self.joined(reasoning=False):  # A reply may hold several messages.
                    self.show("\n\n")
            case "response.output_item.done":  # The copy in `added` may be incomplete.
                self._take(event["item"])
            case "response.completed" | "response.incomplete":
                self._end(event["response"])
            case "response.failed":
                error = event["response"].get("error")
                raise Failure.in_stream(error) if error else Cut("the server gave up on the reply")

    def result(self) -> tuple[list[ToolCall], Json]:
        phases = [item["phase"] for item in self._items if item.get("phase")]
        opaque: Json = {"phase": phases[-1]} if phases else {}
        if opaque or any(item["type"] == "reasoning" for item in self._items):
            opaque["items"] = self._items
        return self._calls, opaque

    def _take(self, item: Json) -> None:
        match item["type"]:
            case "function_call":
                self._calls.append(ToolCall(*(str(item.get(key) or "") for key in ("call_id", "name", "arguments"))))
                self._items.append(_kept(item, "type", "id"))
            case "reasoning" if item.get("encrypted_content"):  # Without it, the id refers to nothing stored.
                self._items.append({"summary": []} | _kept(item, "type", "id", "summary", "encrypted_content"))
            case "message":
                self._message(item)

    def _message(self, item: Json) -> None:
        parts = item.get("content") or []
        text = "".join(part.get("text") or part.get("refusal") or "" for part in parts)
        if any(part.get("refusal") for part in parts):
            self.stop = "refusal"
        if not self._streamed:
            self.show(text)
        self._streamed = False
        content = [{"type": "output_text", "text": text, "annotations": []}]
        whole = {"role": "assistant", "status": "completed", "content": content}
        self._items.append(_kept(item, "type", "id", "phase") | whole)

    def _end(self, response: Json) -> None:
        if not self._items:
            for item in response.get("output") or ():
                self._take(item)
        if reason := (response.get("incomplete_details") or {}).get("reason"):
            self.stop = "refusal" if reason == "content_filter" else "length"
        usage = response.get("usage")
        self.usage = Usage(
            input=count(usage, "input_tokens"),
            output=count(usage, "output_tokens"),
            cache_read=count(usage, "input_tokens_details", "cached_tokens"),
            cache_write=count(usage, "input_tokens_details", "cache_write_tokens"),
        )
        self.ended = self.closed = True


def _kept(item: Json, *keys: str) -> Json:
    return {key: item[key] for key in keys if item.get(key) is not None}
