"""What is particular to Anthropic's Messages format."""

import pytest

from dropstone import Compaction, Notice, ToolResult, Usage
from tests.providers.wire import HELLO, connected, error, message_events, says, sse, thinks_and_calls, use_preset

pytestmark = pytest.mark.anyio
DONE = says("anthropic")
BLOCKS = [
    {"type": "thinking", "thinking": "", "signature": "one"},
    {"type": "redacted_thinking", "data": "hidden"},
    {"type": "text", "text": "First this."},
    {"type": "tool_use", "id": "a", "name": "look", "input": {}},
    {"type": "thinking", "thinking": "Then that.", "signature": "two"},
    {"type": "tool_use", "id": "b", "name": "look", "input": {"path": "x"}},
]


@pytest.fixture(autouse=True)
def anthropic(project):
    use_preset(project, "anthropic", "claude-opus-5-5", models={"claude-opus-5-5": {"cost": {}}})


async def test_blocks_return_unchanged_and_in_order(project):
    results = [ToolResult("no", error=True, call_id="a"), ToolResult("yes", call_id="b"), Notice("Later")]
    async with connected(project, sse(*message_events(*BLOCKS, {"type": "text", "text": " "})), DONE) as line:
        await line.send([*HELLO, await line.send(), *results])
    _, reply, answer = line.requests[1]["messages"]
    assert reply["content"] == BLOCKS
    assert [(it["type"], it.get("is_error")) for it in answer["content"]] == [
        ("tool_result", True),
        ("tool_result", None),
        ("text", None),
    ]


def test_the_official_client_reads_the_same_blocks_from_that_stream(project):
    import anthropic

    project.model.aside = sse(*message_events(*BLOCKS))
    with (
        anthropic.Anthropic(base_url=project.model.url, api_key="test-key") as client,
        client.messages.stream(model="m", max_tokens=10, messages=[]) as stream,
    ):
        assert [block.model_dump(exclude_none=True) for block in stream.get_final_message().content] == BLOCKS


async def test_cache_breakpoints_headers_and_usage(project):
    usage = {"input_tokens": 4, "cache_read_input_tokens": 90, "cache_creation_input_tokens": 6, "output_tokens": 1}
    async with connected(project, sse(*message_events(usage=usage, stop="max_tokens"))) as line:
        reply = await line.send()
    assert (reply.usage, reply.stop) == (Usage(100, 5, 90, 6, 0), "length")
    assert line.requests[0]["cache_control"] == line.requests[0]["system"][0]["cache_control"] == {"type": "ephemeral"}
    assert project.model.headers[0]["anthropic-version"] == "2023-06-01"


async def test_a_gateway_that_refuses_breakpoints(project):
    async with connected(project, error("cache_control: Extra inputs are not permitted"), DONE) as line:
        await line.send()
    assert "cache_control" not in line.run.sent()


@pytest.mark.parametrize("change", ["system", "tools", "compaction"])
async def test_thinking_is_dropped_when_its_prefix_changes(project, change):
    project.model.aside = DONE
    async with connected(project, thinks_and_calls("anthropic"), DONE) as line:
        history = [*HELLO, await line.send(), ToolResult("Seen.", call_id="call_1")]
        if change == "compaction":
            await line.session.append(Compaction(history))
        await line.send(history, **{"system": {"system": "Other."}, "tools": {"tools": ()}}.get(change, {}))
    reply = (line.requests + project.model.asides)[1]["messages"][1]
    assert [block["type"] for block in reply["content"]] == ["text", "tool_use"]


ADAPTIVE = {"type": "adaptive", "display": "summarized"}


@pytest.mark.parametrize(
    ("model", "level", "effort", "thinking"),
    [
        ("claude-opus-5-5", "low", "low", ADAPTIVE),
        ("claude-opus-5-5", "xhigh", "max", ADAPTIVE),
        ("claude-opus-4-5-20251101", "xhigh", "high", {"type": "enabled", "budget_tokens": 37_500}),
        ("claude-haiku-4-5", "low", None, {"type": "enabled", "budget_tokens": 1024}),
        ("unheard-of", "medium", None, None),
    ],
)
async def test_each_model_gets_the_thinking_that_it_takes(project, model, level, effort, thinking):
    async with connected(project, DONE, model=f"anthropic/{model}", effort=level) as line:
        await line.send()
    body = line.requests[0]
    assert (body.get("output_config", {}).get("effort"), body.get("thinking")) == (effort, thinking)
    assert body["max_tokens"] > (thinking or {}).get("budget_tokens", 0)


async def test_the_server_describes_a_model_that_is_new_to_us(project):
    yes = {"supported": True}
    abilities = {
        "effort": {"low": yes, "high": yes, "max": {"supported": False}},
        "thinking": {"types": {"adaptive": yes}},
    }
    row = {"id": "claude-next", "max_input_tokens": 500_000, "max_tokens": 20_000, "capabilities": abilities}
    project.model.pages["/v1/models"] = {"data": [row]}
    async with connected(project, DONE, model="anthropic/claude-next", effort="xhigh") as line:
        await line.send()
        assert (await line.session.model()).context == 500_000
    body = line.requests[0]
    assert (body["max_tokens"], body["output_config"], body["thinking"]) == (20_000, {"effort": "high"}, ADAPTIVE)


async def test_a_base_url_may_leave_out_the_version(project):
    project.config["provider"]["anthropic"]["options"]["baseURL"] = project.model.url.removesuffix("/v1")
    async with connected(project, DONE) as line:
        await line.send()
    assert project.model.headers[0][":path"] == "/v1/messages"
