"""What is particular to the Responses format."""

import pytest

from dropstone import ContextOverflow, ToolResult, Usage
from tests.providers.wire import (
    HELLO,
    connected,
    error,
    message_item,
    response_events,
    says,
    sse,
    thinks_and_calls,
    use_preset,
)

pytestmark = pytest.mark.anyio
DONE = says("responses")


@pytest.fixture(autouse=True)
def openai(project):
    use_preset(project, "openai", "gpt-6.2-sol")


async def test_requests_are_stateless_and_items_return_as_they_came(project):
    async with connected(project, thinks_and_calls("responses"), DONE) as line:
        await line.send([*HELLO, await line.send(), ToolResult("Seen.", call_id="call_1")])
    body = line.requests[1]
    assert (body["store"], body["include"]) == (False, ["reasoning.encrypted_content"])
    assert body["instructions"] == "Be brief." and body["tools"][0]["strict"] is False
    assert body["reasoning"] == {"effort": "medium", "summary": "auto"}
    summary = [{"type": "summary_text", "text": "Hmm."}]
    assert body["input"][1:] == [
        {"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": "sealed-responses"},
        message_item("Looking.", phase="commentary"),
        {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "look", "arguments": '{"path":"a"}'},
        {"type": "function_call_output", "call_id": "call_1", "output": "Seen."},
    ]


async def test_another_model_gets_the_phase_but_no_item_ids(project):
    async with connected(project, thinks_and_calls("responses"), DONE) as line:
        reply = await line.send()
        await line.command("models", "openai/gpt-6-luna")
        await line.send([*HELLO, reply, ToolResult("Seen.", call_id="call_1")])
    assert line.requests[1]["input"][1]["phase"] == "commentary"
    assert not any("id" in item for item in line.requests[1]["input"])


@pytest.mark.parametrize(
    "items",
    [
        [{"type": "reasoning", "id": "rs_1", "summary": []}, message_item("Hi", phase="final_answer")],
        [{"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "x"}],
    ],
    ids=["not encrypted", "nothing follows"],
)
async def test_reasoning_that_would_be_refused_is_not_replayed(project, items):
    async with connected(project, sse(*response_events(*items)), DONE) as line:
        await line.send([*HELLO, await line.send(), *HELLO])
    assert "rs_1" not in line.run.sent()


@pytest.mark.parametrize(("reason", "stop"), [("max_output_tokens", "length"), ("content_filter", "refusal")])
async def test_an_incomplete_response(project, reason, stop):
    usage = {
        "input_tokens": 9,
        "output_tokens": 4,
        "input_tokens_details": {"cached_tokens": 3, "cache_write_tokens": 2},
    }
    events = response_events(message_item("Hi"), usage=usage, incomplete_details={"reason": reason})
    project.config["provider"]["openai"]["models"] = {"gpt-6.2-sol": {"cost": {}}}
    async with connected(project, sse(events[-1])) as line:  # With no deltas or items, the last event has it all.
        reply = await line.send()
    assert (reply.text, reply.stop, reply.usage) == ("Hi", stop, Usage(9, 4, 3, 2, 0))


async def test_failures_in_the_stream(project, no_waiting):
    too_long = {"code": "server_error", "message": "Your input exceeds the context window of this model."}
    flat = sse({"type": "error", "code": "server_error", "message": "Oops"})
    async with connected(project, flat, sse({"type": "response.failed", "response": {"error": too_long}})) as line:
        with pytest.raises(ContextOverflow):
            await line.send()
    assert [retry.reason for retry in line.retries] == ["Oops."]


async def test_an_account_that_may_not_see_summaries_keeps_its_effort(project):
    async with connected(project, error("You must be verified to generate reasoning summaries."), DONE) as line:
        await line.send()
    assert line.requests[1]["reasoning"] == {"effort": "medium"}


async def test_two_messages_of_one_reply_do_not_run_together(project):
    async with connected(project, sse(*response_events(message_item("Looking."), message_item("Found.")))) as line:
        assert (await line.send()).text == "Looking.\n\nFound."
