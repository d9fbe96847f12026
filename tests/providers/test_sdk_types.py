"""Request bodies, checked against the types of the official SDKs."""

import collections.abc
import functools
import types
import typing

import pytest
import typing_extensions

from dropstone import AssistantMessage, Notice, ToolCall, ToolResult, UserMessage
from tests.providers.wire import APIS, PICTURE, connected, says, thinks_and_calls, use_preset

pytestmark = pytest.mark.anyio
hints = functools.cache(lambda kind: typing_extensions.get_type_hints(kind, include_extras=True))
WRAPPERS = (typing_extensions.Required, typing_extensions.NotRequired, typing.Annotated)


def conforms(value, kind):
    """Stricter than pydantic, which checks an `Iterable` only when it is read, and lets unknown keys pass."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in WRAPPERS:
        return conforms(value, arguments[0])
    if origin in (typing.Union, types.UnionType):
        return any(conforms(value, member) for member in arguments)
    if origin is typing.Literal:
        return value in arguments
    if origin is dict:
        return isinstance(value, dict)
    if origin in (list, collections.abc.Iterable, collections.abc.Sequence):
        return isinstance(value, list) and all(conforms(item, arguments[0]) for item in value)
    if typing_extensions.is_typeddict(kind):
        fields = hints(kind)
        required = {name for name, it in fields.items() if typing.get_origin(it) is typing_extensions.Required}
        whole = isinstance(value, dict) and required <= value.keys() <= fields.keys()
        return whole and all(conforms(item, fields[name]) for name, item in value.items())
    return isinstance(value, origin or kind)


def body_type(api):
    if api == "anthropic":
        from anthropic.types.message_create_params import MessageCreateParamsStreaming as kind
    elif api == "responses":
        from openai.types.responses.response_create_params import ResponseCreateParamsStreaming as kind
    else:
        from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming as kind
    return kind


@pytest.mark.parametrize("effort", ["low", "xhigh"])
@pytest.mark.parametrize(
    ("api", "model"),
    [
        ("chat", "gpt-5.2"),
        ("responses", "gpt-6.2-sol"),
        ("anthropic", "claude-opus-5-5"),
        ("anthropic", "claude-haiku-4-5"),
    ],
)
async def test_a_history_with_everything_in_it(project, api, model, effort):
    use_preset(project, "anthropic" if api == "anthropic" else "openai", model, api=api)
    foreign = [ToolCall("functions.look:0", "multi.look", '{"path": '), ToolCall("x" * 90, "look", "")]
    history = [
        Notice("The mode is plan."),
        UserMessage("What is this?", [PICTURE]),
        AssistantMessage("", calls=foreign, model="other/model"),
        ToolResult("", error=True, call_id=foreign[0].id),
        ToolResult("A picture", images=[PICTURE], call_id=foreign[1].id),
        AssistantMessage(),
        UserMessage("Go on."),
    ]
    first = says(api) if api == "chat" else thinks_and_calls(api)
    async with connected(project, first, says(api), effort=effort) as line:
        reply = await line.send(history)
        await line.send([*history, reply, *(ToolResult("Seen.", call_id=call.id) for call in reply.calls)])
    assert len(line.requests) == 2
    for body in line.requests:
        assert conforms(body, body_type(api))


@pytest.mark.parametrize("api", APIS)
async def test_the_check_can_fail(project, api):
    use_preset(project, "openai", "gpt-5.2", api=api)
    async with connected(project, says(api)) as line:
        await line.send()
    (body,) = line.requests
    field = "input" if api == "responses" else "messages"
    assert conforms(body, body_type(api))
    assert not conforms(body | {"invented": 1}, body_type(api))
    assert not conforms(body | {field: [{"role": "user", "content": [{"type": "picture"}]}]}, body_type(api))
