"""Ollama drops what does not fit and says nothing."""

import pytest

from dropstone import ContextOverflow, UserMessage
from tests.providers.wire import APIS, chat, connected, message_events, response_events, sse, use_api, use_preset

pytestmark = pytest.mark.anyio
LONG = [UserMessage("word " * 9000)]


def counted(tokens, api="chat"):
    if api == "responses":
        return sse(*response_events(usage={"input_tokens": tokens}))
    if api == "anthropic":
        return sse(*message_events(usage={"input_tokens": tokens}))
    return chat({"content": "Hi"}, tokens=tokens)


def loaded(project, window):
    project.model.pages["/api/ps"] = {"models": [{"name": "m:latest", "context_length": window}]}


@pytest.mark.parametrize("api", APIS)
async def test_a_clipped_prompt_is_an_overflow_whatever_the_settings_claim(project, api):
    use_api(project, api)
    loaded(project, 4096)
    async with connected(project, counted(4096, api)) as line:
        with pytest.raises(ContextOverflow, match=r"4,096 tokens.*OLLAMA_CONTEXT_LENGTH"):
            await line.send(LONG)
        assert (await line.session.model()).context == 4096
    assert "silently drops" in line.run.alerts


async def test_dropped_messages_show_as_a_count_that_did_not_grow(project):
    loaded(project, 4096)
    history = [UserMessage("word " * 3000)]
    async with connected(project, counted(3000), counted(3500), counted(2100)) as line:
        for _ in range(2):
            history += [await line.send(history), UserMessage("word " * 500)]
        with pytest.raises(ContextOverflow):
            await line.send(history)


async def test_the_window_is_learned_once_the_model_has_loaded(project):
    use_preset(project, "ollama", "m")
    async with connected(project, lambda _: loaded(project, 262_144) or counted(9000)) as line:
        await line.send(LONG)
        assert (await line.session.model()).context == 262_144
    assert line.run.alerts == ""


async def test_when_ollama_will_not_say_the_user_is_warned_and_the_reply_kept(project):
    chunk = {"system_fingerprint": "fp_ollama", "choices": [{"delta": {"content": "Hi"}, "finish_reason": "stop"}]}
    async with connected(project, sse(chunk | {"usage": {"prompt_tokens": 512}})) as line:
        assert (await line.send(LONG)).text == "Hi"
    assert "may have truncated" in line.run.alerts


@pytest.mark.parametrize("api", APIS)
async def test_a_later_cut_is_told_once_on_every_format(project, api):
    use_api(project, api)
    project.limit.clear()  # So that the server has already been asked, in vain.
    history, warnings = [UserMessage("word " * 500)], []
    async with connected(project, *[counted(600, api)] * 3) as line:
        for _ in range(3):
            history += [await line.send(history), *LONG]
            warnings.append(line.run.alerts.count("OLLAMA_CONTEXT_LENGTH"))
    assert warnings == [0, 1, 1]
