"""Read a Messages stream."""

from collections import defaultdict

from dropstone import Json, ToolCall, Usage
from dropstone_plugins.providers.shared.failures import Cut
from dropstone_plugins.providers.shared.parts import encode
from dropstone_plugins.providers.shared.wire import Reader, Stop, count

STOPS: dict[str, Stop] = {"max_tokens": "length", "model_context_window_exceeded": "length", "refusal": "refusal"}
STREAMED_FIELDS = ("text", "thinking", "signature", "partial_json")


class _Block:
    def __init__(self, start: Json) -> None:
        self.start, self.type = start, start["type"]
        self.pieces: defaultdict[str, list[str]] = defaultdict(list)

    def __getitem__(self, field: str) -> str:
        return "".join(self.pieces[field])

    def call(self) -> ToolCall:
        arguments = self["partial_json"] or encode(self.start.get("input") or {}).decode()
        return ToolCall(str(self.start.get("id") or ""), str(self.start.get("name") or ""), arguments)

    def replayed(self) -> Json | None:
        match self.type:
            case "thinking":
                return {"type": "thinking", "thinking": self["thinking"], "signature": self["signature"]}
            case "redacted_thinking":
                return self.start
            case "tool_use":
                return {"type": "tool_use"}
        return {"type": "text", "text": self["text"]} if self["text"].strip() else None  # Blank text is refused.


class MessagesReader(Reader):
    def __init__(self) -> None:
        super().__init__()
        self._blocks: list[_Block] = []
        self._by_index: dict[int, _Block] = {}
        self._counts: Json = {}

    def feed(self, event: Json) -> None:
        match event.get("type"):
            case "message_start":
                self._count(event["message"].get("usage"))
            case "content_block_start":
                block = self._by_index[event["index"]] = _Block(event["content_block"])
                self._blocks.append(block)
                self._add(block, block.start)
            case "content_block_delta":
                self._add(self._by_index[event["index"]], event["delta"])
            case "message_delta":
                self._count(event.get("usage"))
                if (reason := event["delta"].get("stop_reason")) == "schema_enforcement_failed":
                    raise Cut(f"the server gave up on the reply: {reason}")
                if reason:
                    self.ended, self.stop = True, STOPS.get(reason, "end")
            case "message_stop":
                self.ended = self.closed = True

    def result(self) -> tuple[list[ToolCall], Json]:
        calls = [block.call() for block in self._blocks if block.type == "tool_use"]
        if not any(block.type in ("thinking", "redacted_thinking") for block in self._blocks):
            return calls, {}
        return calls, {"blocks": [replayed for block in self._blocks if (replayed := block.replayed())]}

    def _add(self, block: _Block, delta: Json) -> None:
        for field in STREAMED_FIELDS:
            if piece := delta.get(field):
                block.pieces[field].append(str(piece))
        self.show(delta.get("thinking"), reasoning=True)
        self.show(delta.get("text"))

    def _count(self, usage: Json | None) -> None:
        """Later counts replace earlier ones."""
        self._counts |= {name: value for name, value in (usage or {}).items() if value is not None}
        names = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
        fresh, output, read, written = (count(self._counts, name) for name in names)
        self.usage = Usage(fresh + read + written, output, read, written)
