"""Chat Completions, and the ways in which its servers differ."""

import json

import pytest

from dropstone import AssistantMessage, Notice, ToolCall, ToolResult, Usage, UserMessage
from dropstone.testing import Raw
from tests.providers.wire import HELLO, chat, connected, error, piece, sse, use_preset

pytestmark = pytest.mark.anyio
FOREIGN = [
    *HELLO,
    AssistantMessage(
        reasoning="Theirs.", calls=[ToolCall("a", "look", "{}"), ToolCall("b", "look", "{}")], model="x/y"
    ),
    ToolResult("one", call_id="a"),
    ToolResult("two", call_id="b"),
]


async def reply_and_replay(project, stream):
    async with connected(project, stream) as line:
        reply = await line.send()
        await line.send([*HELLO, reply, *(ToolResult("ok", call_id=call.id) for call in reply.calls)])
    return reply, line.requests[1]["messages"][2]


@pytest.mark.parametrize(
    "deltas",
    [
        [
            piece('{"n"', index=0, id="a"),
            piece('{"n"', index=1, id="b"),
            piece(":1}", "", index=0),
            piece(":2}", "", index=1),
        ],
        [piece('{"n":1}', id=""), piece('{"n":2}', id="")],
        [piece('{"n":1}', index=0, id="a"), piece('{"n":2}', index=0, id="b")],
        [piece('{"n"', index=0, id="a"), piece(":1}", index=0, id="a"), piece('{"n":2}', index=1, id="a")],
        [piece('{"n"', id="a"), piece(":1}", None), piece({"n": 2}, id="b")],
    ],
    ids=["interleaved", "no index or id", "one index", "repeated name and id", "object"],
)
async def test_calls_are_told_apart(project, deltas):
    reply, _ = await reply_and_replay(project, chat(*deltas))
    assert [(call.name, call.arguments) for call in reply.calls] == [("look", '{"n":1}'), ("look", '{"n":2}')]
    assert len({call.id for call in reply.calls}) == 2


@pytest.mark.parametrize(
    "body",
    [
        ': ping\n\ndata: {"choices": [{"delta": {"content": "Hi"}}]}\n\ndata: [DONE]',
        'data:{"choices": [{"delta": {"content": "Hi"}, "finish_reason": "stop"}], "error": null}\r\n\r\n',
        '{"choices": [{"message": {"content": "Hi"}, "finish_reason": "stop"}]}',
        'data: {"choices": [{"delta": {"content": [{"type": "text", "text": "Hi"}]}, "finish_reason": "stop"}]}\n\n',
    ],
    ids=["no finish reason", "no done", "not streamed", "parts"],
)
async def test_ways_to_say_a_whole_reply(project, body):
    async with connected(project, Raw(body)) as line:
        reply = await line.send()
    assert (reply.text, reply.usage, line.retries) == ("Hi", Usage(), [])


@pytest.mark.parametrize(
    ("delta", "finish", "stop"),
    [({"content": "a"}, "length", "length"), ({}, "content_filter", "refusal"), ({"refusal": "No"}, "stop", "refusal")],
)
async def test_stop_reasons(project, delta, finish, stop):
    async with connected(project, chat(delta, finish=finish)) as line:
        assert (await line.send()).stop == stop


async def test_usage_comes_after_the_finish_reason(project):
    details = {"cached_tokens": 60, "cache_write_tokens": 30}
    usage = {"prompt_tokens": 100, "completion_tokens": 7, "prompt_tokens_details": details, "cost": 0.25}
    stream = sse({"choices": [{"delta": {}, "finish_reason": "stop"}]}, {"choices": [], "usage": usage})
    async with connected(project, stream) as line:
        assert (await line.send()).usage == Usage(100, 7, 60, 30, 0.25)


async def test_a_finish_reason_of_error_is_retried(project, no_waiting):
    async with connected(project, chat({"content": "half"}, finish="error"), "Whole.") as line:
        assert (await line.send()).text == "Whole."


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
async def test_reasoning_goes_back_in_its_own_field(project, field):
    reply, replayed = await reply_and_replay(project, chat({field: "Hm"}, {field: "m."}, piece(index=0, id="a")))
    assert reply.reasoning == replayed[field] == "Hmm."


async def test_deepseek_gets_the_field_beside_another_models_calls(project):
    use_preset(project, "deepseek", "deepseek-v4-pro")
    async with connected(project) as line:
        await line.send(FOREIGN)
    assert line.requests[0]["messages"][2]["reasoning_content"] == ""
    assert line.requests[0]["reasoning_effort"] == "high"


async def test_deepseek_gets_the_reasoning_of_a_final_answer_too(project):
    use_preset(project, "deepseek", "deepseek-v4-pro")
    _, replayed = await reply_and_replay(project, chat({"reasoning_content": "Hmm."}, {"content": "a"}))
    assert replayed["reasoning_content"] == "Hmm."


async def test_an_emoji_split_between_two_pieces_arrives_whole(project):
    halves = [{"content": "\ud83d"}, {"content": "\ude00"}, piece('{"path": "\ud83d'), piece('\ude00"}', name="")]
    events = [{"choices": [{"delta": half}]} for half in halves] + [{"choices": [{"finish_reason": "stop"}]}]
    async with connected(project, Raw(f"data:  \n\n{sse(*events).body}")) as line:
        reply = await line.send()
    assert (reply.text, reply.calls[0].arguments) == ("\U0001f600", '{"path": "\U0001f600"}')


async def test_openrouter_details_are_merged_and_replayed(project):
    use_preset(project, "openrouter", "anthropic/claude-opus-5.5")
    text, sealed = {"type": "reasoning.text", "index": 0}, {"type": "reasoning.encrypted", "data": "x", "id": "e"}
    pieces = [text | {"text": "Hm"}, text | {"text": "m."}, text | {"signature": "s"}, sealed, sealed]
    _, replayed = await reply_and_replay(
        project, chat(*({"reasoning_details": [it]} for it in pieces), {"content": "a"})
    )
    assert replayed["reasoning_details"] == [text | {"text": "Hmm.", "signature": "s"}, sealed]
    assert project.model.requests[0]["reasoning"] == {"effort": "medium"}
    assert project.model.requests[0]["cache_control"] == {"type": "ephemeral"}


async def test_openrouter_reasoning_without_its_signature_is_not_replayed(project):
    unsigned = {"type": "reasoning.text", "text": "Hm", "format": "anthropic-claude-v1"}
    _, replayed = await reply_and_replay(project, chat({"reasoning_details": [unsigned]}, {"content": "a"}))
    assert replayed["reasoning_details"] == []


SIGNED = {"extra_content": {"google": {"thought_signature": "sealed"}}}


@pytest.mark.parametrize(
    "first",
    [
        [piece(id="", **SIGNED)],
        [piece(id=""), {"tool_calls": [SIGNED]}],
        [{"tool_calls": [SIGNED]}, piece(id="")],
        [SIGNED, piece()],
    ],
    ids=["with the call", "after it", "before it", "on the delta"],
)
async def test_geminis_signature_returns_on_the_first_call(project, first):
    use_preset(project, "gemini", "gemini-3.5-flash")
    _, replayed = await reply_and_replay(project, chat(*first, piece(id="")))
    assert [call.get("extra_content") for call in replayed["tool_calls"]] == [SIGNED["extra_content"], None]


async def test_gemini_gets_a_placeholder_for_another_models_calls(project):
    use_preset(project, "gemini", "gemini-3.5-flash")
    async with connected(project) as line:
        await line.send(FOREIGN)
    assert line.run.sent().count("skip_thought_signature_validator") == 1


@pytest.mark.parametrize(
    ("complaint", "gone", "added"),
    [
        (
            "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
            '"max_tokens',
            "max_completion_tokens",
        ),
        ("Unknown field stream_options", "stream_options", ""),
        ("Function tools with reasoning_effort are not supported for this model", "", '"reasoning_effort": "none"'),
        ("The reasoning_content in the thinking mode must be passed back to the API.", "", "reasoning_content"),
        ("Function call is missing a thought_signature in functionCall parts.", "", "skip_thought_signature"),
    ],
)
async def test_a_server_that_objects_gets_a_changed_request_from_then_on(project, complaint, gone, added):
    async with connected(project, error(complaint)) as line:
        await line.send([*FOREIGN, await line.send(FOREIGN), *HELLO])
    assert len(line.requests) == 3
    for sent in (line.run.sent(1), line.run.sent(2)):
        assert added in sent and not (gone and gone in sent)


async def test_a_template_that_insists_on_alternating_roles(project):
    def strict(request):
        roles = [it["role"] for it in request["messages"][1:] if it["role"] != "tool" and not it.get("tool_calls")]
        alternates = roles == (["user", "assistant"] * len(roles))[: len(roles)]
        return "Fine." if alternates else error("Conversation roles must alternate user/assistant/user", 500)

    history = [Notice("Today"), *FOREIGN, Notice("Changed"), UserMessage("Stop")]
    async with connected(project, *[strict] * 3) as line:
        await line.send([*history, await line.send(history), *HELLO])
    _, before, after = (request["messages"] for request in line.requests)
    assert after[: len(before)] == before and line.retries == []
    assert json.dumps(after).count('"system"') == 1
