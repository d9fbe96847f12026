"""Writing requests and reading streams."""

import time

import anyio

from dropstone import AssistantMessage, Model, ModelRequest, ToolCall, ToolResult, UserMessage
from dropstone_plugins.providers.chat.request import ChatFormat
from dropstone_plugins.providers.shared.route import Route
from dropstone_plugins.providers.shared.transcript import Transcript
from dropstone_plugins.providers.shared.wire import Quirks
from tests.bench.harness import Row, growth, milliseconds
from tests.providers.wire import LOOK, chat, connected


def bench_encoding(project):
    model = Model("p", "m", "chat", 1, 1, options=Route("", "", {}))
    history = [UserMessage("Go.")]
    for step in range(200):
        history += [
            AssistantMessage(calls=[ToolCall(f"c{step}", "look", "{}")]),
            ToolResult("x\n" * 1000, call_id=f"c{step}"),
        ]

    def all_steps(transcript):
        for end in range(1, len(history) + 1, 2):
            transcript().body(ChatFormat(ModelRequest(model, "", history[:end], [LOOK], None), Quirks(), "", ""))

    kept = Transcript()
    cached, afresh = milliseconds(lambda: all_steps(lambda: kept)), milliseconds(lambda: all_steps(Transcript))
    yield Row("Bodies of 200 requests", cached, "encoding each afresh", afresh)


def bench_streaming(project):
    async def read(events):
        async with connected(project, "Warm.", chat(*[{"content": "word "}] * events)) as line:
            await line.send()
            started = time.perf_counter()
            await line.send()
            return (time.perf_counter() - started) * 1000

    yield growth("A reply's events", lambda events: anyio.run(read, events), 5000)
