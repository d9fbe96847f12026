"""Streams in each format, and a way to talk to a provider without the loop."""

import json
from contextlib import asynccontextmanager

from dropstone import Image, ModelRequest, Retry, Tool, UserMessage
from dropstone.testing import Raw
from dropstone.testing.model import chat_stream

APIS = ["chat", "responses", "anthropic"]
PICTURE = Image("image/png", "iVBORw0KGgo=")
LOOK = Tool(print, "look", "Look at a path.", parameters={"type": "object", "properties": {"path": {"type": "string"}}})
HELLO = [UserMessage("Hello")]


def sse(*events):
    return Raw("".join(f"event: {it.get('type', 'message')}\ndata: {json.dumps(it)}\n\n" for it in events))


def error(message, status=400, headers=None, **fields):
    return Raw(json.dumps({"error": {"message": message, **fields}}), status, {"retry-after-ms": "1"} | (headers or {}))


def chat(*deltas, finish="stop", tokens=0):
    return Raw(chat_stream(deltas, finish, tokens))


def piece(arguments="{}", name="look", **fields):
    return {"tool_calls": [{"function": {"name": name, "arguments": arguments}, **fields}]}


def response_events(*items, usage=None, **response):
    events = []
    for index, item in enumerate(items):
        events.append({"type": "response.output_item.added", "output_index": index, "item": {"type": item["type"]}})
        for summary in item.get("summary", ()):
            events.append({"type": "response.reasoning_summary_part.added"})
            events.append({"type": "response.reasoning_summary_text.delta", "delta": summary["text"]})
        for part in item.get("content", ()):
            events.append({"type": "response.output_text.delta", "delta": part["text"]})
        events.append({"type": "response.output_item.done", "output_index": index, "item": item})
    kind = "response.incomplete" if response else "response.completed"
    return [*events, {"type": kind, "response": {"output": list(items), "usage": usage, **response}}]


def message_item(text, **fields):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": content, **fields}


def message_events(*blocks, stop="end_turn", usage=None):
    """Each block is streamed as Anthropic does: an empty start, then its fields in two pieces."""
    usage = usage or {"input_tokens": 10, "output_tokens": 1}
    message = {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage}
    events = [{"type": "message_start", "message": message}, {"type": "ping"}]
    for index, block in enumerate(blocks):
        start = {
            key: type(value)() if key in ("text", "thinking", "signature", "input") else value
            for key, value in block.items()
        }
        events.append({"type": "content_block_start", "index": index, "content_block": start})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in _block_deltas(block)]
        events.append({"type": "content_block_stop", "index": index})
    end = {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 5, "input_tokens": None}}
    return [*events, end, {"type": "message_stop"}]


def _block_deltas(block):
    streamed = {"text": block.get("text"), "thinking": block.get("thinking")}
    streamed["partial_json"] = json.dumps(block["input"]) if block.get("input") else None
    for field, text in streamed.items():
        kind = "input_json_delta" if field == "partial_json" else f"{field}_delta"
        yield from ({"type": kind, field: part} for part in ((text[:3], text[3:]) if text else ()))
    if "signature" in block:
        yield {"type": "signature_delta", "signature": block["signature"]}


def says(api, text="Done."):
    if api == "chat":
        return chat({"content": text}, tokens=10)
    if api == "responses":
        return sse(*response_events(message_item(text), usage={"input_tokens": 10, "output_tokens": 5}))
    return sse(*message_events({"type": "text", "text": text}))


def thinks_and_calls(api, call_id="call_1", name="look", args=None):
    """A reply with signed reasoning, text and a call. The signature is "sealed-API"."""
    args, sealed = args or {"path": "a"}, f"sealed-{api}"
    if api == "chat":
        details = [{"type": "reasoning.encrypted", "data": sealed}]
        call = piece(json.dumps(args), name, index=0, id=call_id)
        return chat({"reasoning": "Hmm.", "reasoning_details": details}, {"content": "Looking."}, call)
    if api == "responses":
        summary = [{"type": "summary_text", "text": "Hmm."}]
        reasoning = {"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": sealed}
        call = {"type": "function_call", "id": "fc_1", "call_id": call_id, "name": name, "arguments": json.dumps(args)}
        return sse(*response_events(reasoning, message_item("Looking.", phase="commentary"), call))
    thinking = {"type": "thinking", "thinking": "Hmm.", "signature": sealed}
    call = {"type": "tool_use", "id": call_id, "name": name, "input": args}
    return sse(*message_events(thinking, {"type": "text", "text": "Looking."}, call, stop="tool_use"))


def turns(request):
    return request.get("messages") or request["input"]


def use_preset(project, preset, model, **block):
    """A preset, pointed at the scripted server."""
    options = {"baseURL": project.model.url, "apiKey": "test-key"}
    project.config = {"model": f"{preset}/{model}", "provider": {preset: {"options": options, **block}}}


def use_api(project, api):
    project.config["provider"]["local"]["api"] = api


class Pages(dict):
    """For `project.model.pages`: it also keeps the paths that were asked for."""

    def __init__(self, pages=()):
        super().__init__(pages)
        self.asked = []

    def get(self, path):
        self.asked.append(path)
        return super().get(path)


class Line:
    def __init__(self, session, run):
        self.session, self.run, self.requests = session, run, run.requests

    async def send(self, messages=HELLO, system="Be brief.", tools=(LOOK,)):
        request = ModelRequest(await self.session.model(), system, list(messages), list(tools), self.session.emit)
        return await self.session.complete(request)

    async def command(self, name, words=""):
        return (await (await self.session.commands())[name].run(self.session, words)).text

    @property
    def retries(self):
        return [event for event in self.run.events if isinstance(event, Retry)]


@asynccontextmanager
async def connected(project, *steps, **options):
    async with project.open(*steps, **options) as (session, run):
        yield Line(session, run)
