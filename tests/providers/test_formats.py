"""What holds for every wire format."""

import gc
import itertools
import json
import re
import weakref

import pytest

from dropstone import AssistantMessage, Delta, ModelError, Notice, ToolCall, ToolResult, UserMessage
from dropstone.testing import Raw
from dropstone_plugins.providers.shared import transcript
from tests.providers.wire import (
    APIS,
    HELLO,
    PICTURE,
    Pages,
    connected,
    error,
    says,
    sse,
    thinks_and_calls,
    turns,
    use_api,
)

pytestmark = pytest.mark.anyio
PATHS = {"chat": "/v1/chat/completions", "responses": "/v1/responses", "anthropic": "/v1/messages"}


@pytest.fixture(params=APIS)
def api(request, project):
    use_api(project, request.param)
    return request.param


def answered(reply):
    return [reply, *(ToolResult("Seen.", call_id=call.id) for call in reply.calls)]


async def test_a_reply_is_streamed_and_its_reasoning_replayed(project, api):
    project.model.pages = Pages()
    async with connected(project, thinks_and_calls(api), says(api)) as line:
        reply = await line.send()
        assert [it for it in line.run.events if isinstance(it, Delta)] == [Delta("Hmm.", True), Delta("Looking.")]
        last = await line.send([*HELLO, *answered(reply)])
    assert (reply.text, reply.reasoning, reply.model) == ("Looking.", "Hmm.", "local/m")
    assert reply.calls == [ToolCall("call_1", "look", '{"path": "a"}')]
    assert (last.usage.input, last.usage.output, last.usage.cost) == (10, 5, None)
    assert f"sealed-{api}" in line.run.sent()
    headers = project.model.headers[0]
    assert headers[":path"] == PATHS[api]
    assert headers["x-api-key" if api == "anthropic" else "authorization"].endswith("test-key")
    assert project.model.pages.asked == []


def test_each_request_extends_the_last_across_a_resume(project, api):
    project["a.txt"] = "plain-text"
    first = project.run(thinks_and_calls(api, name="read", args={"filePath": "a.txt"}), says(api))
    second = project.run(says(api), resume=True, agent="plan")
    assert "plain-text" in first.sent() and f"sealed-{api}" in second.sent()
    for before, after in itertools.pairwise(first.requests + second.requests):
        assert turns(after)[: len(turns(before))] == turns(before)
        assert {**before, "messages": 0, "input": 0} == {**after, "messages": 0, "input": 0}


async def test_a_prompt_after_a_failed_request_extends_it(project, api):
    async with connected(project, error("no"), says(api)) as line:
        with pytest.raises(ModelError):
            await line.send()
        await line.send([*HELLO, UserMessage("Again")])
    assert turns(line.requests[1])[:-1] == turns(line.requests[0])


async def test_no_tools_means_no_tools_field(project, api):
    project.model.aside = says(api)
    async with connected(project) as line:
        await line.send(tools=())
    assert "tools" not in project.model.asides[0]


async def test_notices_are_tagged_user_text(project, api):
    async with connected(project, says(api)) as line:
        await line.send([*HELLO, Notice("Mind the step.")])
    last = turns(line.requests[0])[-1]
    assert last["role"] == "user" and json.dumps("<notice>\nMind the step.\n</notice>") in json.dumps(last)


async def test_empty_and_interrupted_replies_are_not_sent_blank(project, api):
    history = [*HELLO, AssistantMessage(), UserMessage(" "), AssistantMessage("\n", stop="interrupted"), *HELLO]
    async with connected(project, says(api)) as line:
        await line.send(history)
    assert not re.search(r'"(content|text)": ("( |\\n)*"|\[\]|null)', line.run.sent())
    assert [it["role"] for it in turns(line.requests[0])][-5:] == ["user", "assistant"] * 2 + ["user"]


async def test_odd_characters_survive_and_lone_surrogates_do_not(project, api):
    stream = says(api, "a\u2028b\x85c")
    raw = "".join(stream.body).replace("\\u2028", "\u2028").replace("\\u0085", "\x85")
    async with connected(project, Raw(raw)) as line:
        reply = await line.send([UserMessage("caf\xe9 \udce9 \U0001f600")])
    assert reply.text == "a\u2028b\x85c"
    assert "caf\xe9 ? \U0001f600" in line.run.sent()


@pytest.mark.parametrize("arguments", ['{"path": "a', "[1]", "", '{"n": NaN}', '{"a": "x\ny"}', '{"n": 1e999}'])
async def test_broken_arguments_are_replayed_as_an_object(project, api, arguments):
    async with connected(project, says(api)) as line:
        await line.send([*HELLO, *answered(AssistantMessage(calls=[ToolCall("c", "look", arguments)]))])
    call = turns(line.requests[0])[-2]
    if api == "anthropic":
        sent = json.dumps(call["content"][0]["input"])
    else:
        sent = (call["tool_calls"][0]["function"] if api == "chat" else call)["arguments"]
    assert isinstance(json.loads(sent, parse_constant=pytest.fail), dict)


async def test_call_ids_are_unique_and_never_empty(project, api):
    history, ids = list(HELLO), []
    async with connected(project, *(thinks_and_calls(api, it) for it in ("same", "same", ""))) as line:
        for _ in range(3):
            history += answered(reply := await line.send(history))
            ids.append(reply.calls[0].id)
    assert ids[0] == "same" and len(set(ids)) == 3 and all(ids)


async def test_images_follow_all_the_results_of_a_reply(project, api):
    calls = [ToolCall("a", "look", "{}"), ToolCall("b", "look", "{}")]
    results = [ToolResult("one", images=[PICTURE], call_id="a"), ToolResult("two", call_id="b")]
    async with connected(project, says(api)) as line:
        await line.send([UserMessage("See", [PICTURE]), AssistantMessage(calls=calls), *results])
    assert line.run.sent().count(PICTURE.data) == 2
    if api == "anthropic":
        assert [block["type"] for block in turns(line.requests[0])[-1]["content"]] == ["tool_result"] * 2
    else:
        one, two, pictures = turns(line.requests[0])[-3:]
        assert "one" in one.values() and "two" in two.values() and PICTURE.data in json.dumps(pictures)


async def test_a_refused_image_does_not_end_the_session(project, api):
    history = [UserMessage("See", [PICTURE])]
    async with connected(project, error("image input is not supported", 500), says(api), says(api)) as line:
        await line.send([*history, await line.send(history), *HELLO])
    assert [PICTURE.data in line.run.sent(n) for n in range(3)] == [True, False, False]
    assert "without the images" in line.run.alerts and "left out" in line.run.sent()


@pytest.mark.parametrize("target", APIS)
async def test_a_session_moves_between_providers(project, api, target):
    project.config["provider"]["other"] = project.config["provider"]["local"] | {"api": target}
    odd_id = "functions.look:0|" + "x" * 80
    async with connected(project, thinks_and_calls(api, odd_id), says(target), says(api)) as line:
        history = [*HELLO, *answered(await line.send())]
        await line.command("models", "other/m")
        history += [await line.send(history), *HELLO]
        await line.command("models", "local/m")
        await line.send(history)
    ids = re.findall(r'"(?:id|call_id|tool_call_id|tool_use_id)": "([^"]*)"', line.run.sent(1))
    assert len(ids) == 2 and ids[0] == ids[1] and re.fullmatch(r"[\w-]{1,40}", ids[0])
    assert "sealed" not in line.run.sent(1) and "Looking." in line.run.sent(1)
    assert f"sealed-{api}" in line.run.sent(2)


@pytest.mark.parametrize("complaint", ["This block is bound to a different conversation", "invalid_encrypted_content"])
def test_refused_reasoning_is_left_out_from_then_on(project, api, complaint):
    call = thinks_and_calls(api, name="read", args={"filePath": "."})
    first = project.run(call, error(complaint), says(api))
    assert first.outcome.status == "finished"
    assert "sealed" in first.sent(1) and "sealed" not in first.sent(2) and "Looking." in first.sent(2)
    second = project.run(call, says(api), resume=True)
    assert "sealed" not in second.sent(0) and second.sent(1).count("sealed") == 1


async def test_a_cut_stream_is_retried_and_none_of_it_kept(project, api, no_waiting):
    whole = "".join(thinks_and_calls(api).body)
    end = re.search(r'finish_reason|"response\.completed|"message_delta', whole).start()
    async with connected(project, Raw(whole[:end]), Raw(whole[: whole.rfind("\n\n", 0, end)]), says(api)) as line:
        reply = await line.send()
    assert (reply.text, reply.calls) == ("Done.", [])
    assert [retry.attempt for retry in line.retries] == [1, 2]


async def test_an_error_inside_a_stream_is_classified_like_any_other(project, api, no_waiting):
    overloaded = sse({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}})
    invalid = sse({"type": "error", "error": {"type": "invalid_request_error", "message": "no-such-field"}})
    async with connected(project, overloaded, invalid) as line:
        with pytest.raises(ModelError, match="no-such-field"):
            await line.send()
    assert [retry.reason for retry in line.retries] == ["Overloaded."]


async def test_each_message_is_encoded_once_and_then_let_go(project, api, monkeypatch):
    encoded, encode = [], transcript.encode
    monkeypatch.setattr(transcript, "encode", lambda value: encoded.append(json.dumps(value)) or encode(value))
    history = [UserMessage("first-words")]
    oldest = weakref.ref(history[0])
    async with connected(project, *[says(api)] * 4) as line:
        for _ in range(3):
            history += [await line.send(history), *HELLO]
        assert sum("first-words" in text for text in encoded) == 1
        history.clear()
        await line.send()
        gc.collect()
        assert oldest() is None and "first-words" not in line.run.sent()


async def test_the_users_own_fields_and_headers_are_sent(project, api):
    local = project.config["provider"]["local"]
    local["models"]["m"]["options"] = {"temperature": 0.1}
    local["options"] |= {"headers": {"X-Team": "blue"}, "baseURL": f"{project.model.url}/?api-version=1"}
    async with connected(project, says(api)) as line:
        await line.send()
    assert line.requests[0]["temperature"] == 0.1
    assert project.model.headers[0]["x-team"] == "blue"
    assert project.model.headers[0][":path"] == f"{PATHS[api]}?api-version=1"
