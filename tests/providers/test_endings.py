"""Replies that a limit, a filter or a fault of the server ended."""

import json

import pytest

from tests.providers.wire import (
    APIS,
    chat,
    message_events,
    message_item,
    piece,
    response_events,
    says,
    sse,
    turns,
    use_api,
)

LENGTH = {"chat": "length", "responses": "max_output_tokens", "anthropic": "max_tokens"}
FILTER = {"chat": "content_filter: RECITATION", "responses": "content_filter", "anthropic": "refusal"}


def writes(api, ending, *names):
    calls = {name: {"filePath": name, "content": "half"} for name in names}
    if api == "chat":
        return chat(*(piece(json.dumps(args), "write", id=name) for name, args in calls.items()), finish=ending)
    if api == "responses":
        call = {"type": "function_call", "name": "write"}
        items = [call | {"call_id": name, "arguments": json.dumps(args)} for name, args in calls.items()]
        return sse(*response_events(*items, incomplete_details={"reason": ending}))
    blocks = [{"type": "tool_use", "id": name, "name": "write", "input": args} for name, args in calls.items()]
    return sse(*message_events(*blocks, stop=ending))


@pytest.mark.parametrize("api", APIS)
def test_the_call_that_the_output_limit_cut_does_not_run(project, api):
    use_api(project, api)
    run = project.run(writes(api, LENGTH[api], "a", "b"), says(api))
    assert (project["a"], project["b"]) == (b"half", None) and "smaller calls" in run.sent()


def test_a_call_that_is_cut_again_and_again_stops_the_turn(project):
    run = project.run(*[writes("chat", "length", "a")] * 5)
    assert (run.outcome.status, len(run.requests)) == ("failed", 3)


@pytest.mark.parametrize("api", APIS)
def test_no_call_of_a_refused_reply_runs(project, api):
    use_api(project, api)
    run = project.run(writes(api, FILTER[api], "a"))
    assert (project["a"], len(run.requests)) == (None, 1) and "declined" in run.alerts


@pytest.mark.parametrize(
    ("api", "ending"),
    [("chat", "function_call_filter: MALFORMED_FUNCTION_CALL"), ("anthropic", "schema_enforcement_failed")],
)
def test_a_reply_that_the_server_rejected_is_asked_for_again(project, no_waiting, api, ending):
    use_api(project, api)
    run = project.run(writes(api, ending, "a"), says(api))
    assert project["a"] is None and run.requests[0] == run.requests[1] and run.outcome.text == "Done."


@pytest.mark.parametrize("api", ["responses", "anthropic"])
def test_reasoning_that_ends_a_reply_is_not_replayed(project, api):
    use_api(project, api)
    if api == "responses":
        first, last = ({"type": "reasoning", "id": it, "encrypted_content": it} for it in ("led-on", "left-over"))
        events = response_events(first, message_item("So"), last, incomplete_details={"reason": LENGTH[api]})
    else:
        first, last = ({"type": "thinking", "thinking": "Hm", "signature": it} for it in ("led-on", "left-over"))
        events = message_events(first, {"type": "text", "text": "So"}, last, stop=LENGTH[api])
    project.run(sse(*events))
    sent = str(turns(project.run(says(api), resume=True).requests[0]))
    assert "led-on" in sent and "left-over" not in sent
