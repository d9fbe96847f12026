"""Read a Chat Completions stream."""

from typing import Any

from dropstone import Json, ToolCall, Usage
from dropstone_plugins.providers.shared.failures import Cut
from dropstone_plugins.providers.shared.parts import encode
from dropstone_plugins.providers.shared.wire import Reader, Stop, count

STOPS: dict[str, Stop] = {"length": "length", "content_filter": "refusal"}
FAILED = ("error", "network_error", "insufficient_system_resource", "function_call_filter", "malformed_function_call")


class _Call:
    def __init__(self) -> None:
        self.id, self.name = "", ""
        self.arguments: list[str] = []
        self.extra: Any = None


class ChatReader(Reader):
    def __init__(self) -> None:
        super().__init__()
        self._calls: list[_Call] = []
        self._by_index: dict[int | None, _Call] = {}
        self._opaque: Json = {}
        self._early_extra: Any = None

    def feed(self, event: Json) -> None:
        if event.get("type") == "[DONE]":
            self.ended = self.closed = True
        self.from_ollama |= event.get("system_fingerprint") == "fp_ollama"
        if usage := event.get("usage"):
            self.usage = _usage(usage)
        for choice in (event.get("choices") or [])[:1]:
            self._delta(choice.get("delta") or choice.get("message") or {})
            finish = choice.get("finish_reason") or ""
            kind = finish.partition(":")[0].lower()  # Gemini adds its own reason, as in "content_filter: RECITATION".
            if kind in FAILED:
                raise Cut(f"the server gave up on the reply: {encode(choice.get('error') or finish).decode()}")
            if finish:
                self.ended, self.stop = True, STOPS.get(kind, self.stop)

    def result(self) -> tuple[list[ToolCall], Json]:
        calls = [call for call in self._calls if call.name or call.arguments]
        if calls and self._early_extra:
            calls[0].extra = calls[0].extra or self._early_extra
        if details := self._opaque.get("reasoning_details"):
            details[:] = [detail for detail in details if not _lacks_signature(detail)]
        if any(call.extra for call in calls):
            self._opaque["extra_content"] = [call.extra for call in calls]
        return [ToolCall(call.id, call.name, "".join(call.arguments)) for call in calls], self._opaque

    def _delta(self, delta: Json) -> None:
        if field := next((it for it in ("reasoning_content", "reasoning") if delta.get(it)), None):
            self._opaque["reasoning_field"] = field
            self.show(delta[field], reasoning=True)
        if (details := delta.get("reasoning_details")) is not None:
            _merge_details(self._opaque.setdefault("reasoning_details", []), details)
        self._content(delta.get("content"))
        if delta.get("refusal"):
            self.show(delta["refusal"])
            self.stop = "refusal"
        self._early_extra = delta.get("extra_content") or self._early_extra
        for piece in delta.get("tool_calls") or ():
            self._call_piece(piece)

    def _content(self, content: Any, reasoning: bool = False) -> None:
        """Mistral sends a list of parts where the others send text."""
        if not isinstance(content, list):
            self.show(content, reasoning)
            return
        for part in content:
            self._content(part.get("thinking") or part.get("text"), reasoning or "thinking" in part)

    def _call_piece(self, piece: Json) -> None:
        function = piece.get("function") or {}
        call_id, name = str(piece.get("id") or ""), str(function.get("name") or "")
        call = self._continued(piece.get("index"), call_id, name)
        if call is None:
            self._calls.append(call := _Call())
        self._by_index[piece.get("index")] = self._by_index[None] = call
        call.id, call.name = call.id or call_id, call.name or name
        call.extra = piece.get("extra_content") or call.extra
        if text := function.get("arguments"):
            call.arguments.append(text if isinstance(text, str) else encode(text).decode())

    def _continued(self, index: int | None, call_id: str, name: str) -> _Call | None:
        """The call that a piece belongs to. Some servers give no index, or the same one to every call."""
        call = self._by_index.get(index)
        if call is None or not (name and call.name):
            return call
        if call_id and call.id:
            return call if call_id == call.id else None
        whole = "".join(call.arguments[-1:]).rstrip().endswith("}")
        return None if whole or name != call.name else call


def _merge_details(details: list[Json], pieces: list[Json]) -> None:
    """OpenRouter streams a block of reasoning in pieces, and its signature last."""
    for piece in pieces:
        last = details[-1] if details else {}
        field = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(piece.get("type", ""))
        if field and all(last.get(key) == piece.get(key) for key in ("type", "index")):
            last[field] = (last.get(field) or "") + (piece.get(field) or "")
            last |= {key: value for key, value in piece.items() if value and key != field}
        elif piece not in details:
            details.append(piece)


def _lacks_signature(detail: Json) -> bool:
    signs = str(detail.get("format")).startswith(("anthropic", "google"))
    return signs and detail.get("type") == "reasoning.text" and not detail.get("signature")


def _usage(usage: Json) -> Usage:
    prompt, cost = count(usage, "prompt_tokens"), usage.get("cost")
    return Usage(
        input=prompt,
        output=max(count(usage, "completion_tokens"), count(usage, "total_tokens") - prompt),  # Gemini's thinking
        cache_read=count(usage, "prompt_tokens_details", "cached_tokens") or count(usage, "prompt_cache_hit_tokens"),
        cache_write=count(usage, "prompt_tokens_details", "cache_write_tokens"),
        cost=cost if isinstance(cost, int | float) else None,
    )
