"""Retries, overflow and messages for what cannot be mended."""

import json
import time
from email.utils import formatdate

import anyio
import pytest

from dropstone import ContextOverflow, ModelError, Retry, Tool, hookimpl
from dropstone.testing import Call, Raw
from dropstone_plugins.providers.shared.failures import Failure
from tests.providers.wire import LOOK, chat, connected, error

pytestmark = pytest.mark.anyio
TOO_LARGE = (
    "rate_limit_exceeded: Request too large for m in organization o on tokens per min (TPM): Limit 30000, "
    "Requested {}. The input or output tokens must be reduced in order to run successfully."
)


@pytest.mark.parametrize(
    ("text", "window"),
    [
        ("prompt is too long: 250000 tokens > 200000 maximum", 200_000),
        ("input length and `max_tokens` exceed context limit: 190000 + 20000 > 200000", 200_000),
        ("This model's maximum context length is 8192 tokens", 8192),
        ("maximum context length is 8 tokens", None),
        ('{"type":"exceed_context_size_error","n_prompt_tokens":9000,"n_ctx":4096}', 4096),
        ("Context size has been exceeded.", None),
        ("the prompt is longer than the context length", None),
        ("The input token count (2000000) exceeds the maximum number of tokens allowed (1048576)", 1_048_576),
        ("This model's maximum prompt length is 131072", 131_072),
        ("Please reduce the length of the messages", None),
        ("The model is loaded with context length of only 4096 tokens", 4096),
        ("prompt too long; exceeded max context length by 100 tokens", None),
        ("Input tokens exceed the configured limit of 272000 tokens", None),
        ("Trying to keep the first 9000 tokens when context the overflows", None),
        ("The request exceeds the model's context length", None),
        ("Input is too long for requested model.", None),
        ("Your request exceeded model token limit: 262144", 262_144),
        (TOO_LARGE.format(208_334), 30_000),
    ],
)
def test_overflow_texts(text, window):
    assert (Failure(text, 400).overflow, Failure(text, 400).window) == (True, window)


@pytest.mark.parametrize(
    ("text", "status", "headers", "retried"),
    [
        *(("", status, {}, True) for status in (408, 409, 429, 500, 503, 529)),
        *(("", status, {}, False) for status in (301, 400, 401, 402, 403, 404, 422)),
        ("overloaded, try again", 400, {"x-should-retry": "true"}, False),
        ("", 503, {"x-should-retry": "false"}, False),
        ("", 424, {"x-should-retry": "true"}, True),
        ("insufficient_quota", 429, {}, False),
        ("Quota exceeded for metric: free_tier_requests, limit: 0, model: m. Please retry in 9s.", 429, {}, False),
        ("Please retry in 9s. GenerateRequestsPerDayPerProjectPerModel-FreeTier", 429, {}, False),
        ("Check your plan and billing details. limit: 10. GenerateRequestsPerMinutePerProject", 429, {}, True),
        ("Rate limit reached for m on tokens per min (TPM): Limit 30000, Used 14567, Requested 24754.", 0, {}, True),
        ("misalignment_policy_violation", 0, {}, False),
        ("Failed to parse tool call arguments as JSON", 500, {}, False),
        ("ThrottlingException: input is too long a wait, too many tokens", 0, {}, True),
        ("the upstream went away", 0, {}, True),
        ("invalid_request_error: mend it and try again", 0, {}, False),
        ("invalid_request_error: rate limit reached", 0, {}, True),
    ],
)
def test_what_is_retried(text, status, headers, retried):
    failure = Failure(text, status, headers)
    assert (bool(failure.retries), failure.overflow) == (retried, False)


def test_delays():
    def delay(attempt=1, **headers):
        return Failure("", 429, {name.replace("_", "-"): it for name, it in headers.items()}).delay(attempt)

    assert (delay(retry_after="7"), delay(retry_after="7", retry_after_ms="250")) == (7, 0.25)
    assert 60 < delay(retry_after=formatdate(time.time() + 100, usegmt=True)) <= 100
    assert 0.375 <= delay(retry_after="soon") <= 0.5 and 1.5 <= delay(3) <= 2 and 6 <= delay(50) <= 8


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("Please retry in 34.5s.", 34.5),
        ("Please try again in 1m12.5s. Visit", 72.5),
        ("Please try again in 2h0m3s.", 7203),
        ("Please try again in 900ms.", 0.9),
        ("Please retry after 20 seconds.", 20),
    ],
)
def test_a_wait_that_is_stated_in_words(text, seconds):
    assert Failure.in_stream({"code": "rate_limit_exceeded", "message": text}).delay(1) == seconds


def test_overload_is_retried_with_a_countdown_and_then_given_up(project):
    run = project.run(*[error("busy", 503)] * 9)
    assert [(it.reason, it.attempt) for it in run.events if isinstance(it, Retry)] == [
        ("HTTP 503: busy.", attempt) for attempt in range(1, 6)
    ]
    assert run.outcome.status == "failed" and "Try again later" in str(run.outcome.error)


def test_a_wait_can_be_interrupted(project):
    class Escape:
        @hookimpl
        def ui_render(self, session, event):
            if isinstance(event, Retry):
                session.interrupt()

    run = project.run(Raw("", 429, {"retry-after": "100"}), plugins=[Escape()])
    assert (run.outcome.status, len(run.requests)) == ("interrupted", 1)


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (error("Incorrect key: test-key", 401), ["[key]", "dropstone login local"]),
        (error("model not found", 404), ["dropstone models", "baseURL"]),
        (error("library/m does not support tools"), ["a model that can call tools"]),
        (error("Pay up", 402), ["Add credit"]),
        (Raw("", 429, {"retry-after": "3600"}), ["wait 3600 s"]),
        (Raw("<html><h1>Welcome</h1></html>"), ["not a model's stream", "/v1"]),
        (Raw("Ollama is running"), ["not a model's stream", "/v1"]),
        (Raw('{"error": "Unexpected endpoint"}'), ["Unexpected endpoint"]),
        (Raw(json.dumps([{"error": {"message": "In a list"}}]), 400), ["HTTP 400: In a list"]),
        (Raw(b"\xff\xfe", 400), ["HTTP 400"]),
        (error("effort, thinking, image, signature invalid, roles must alternate"), ["HTTP 400"]),
    ],
)
async def test_a_final_failure_names_cause_and_remedy_after_one_request(project, answer, words):
    async with connected(project, answer) as line:
        with pytest.raises(ModelError) as caught:
            await line.send()
    assert len(line.requests) == 1 and "test-key" not in str(caught.value)
    assert all(word in str(caught.value) for word in ["local/m", *words])


async def test_an_unreachable_server(project, closed_url, no_waiting):
    project.config["provider"]["local"]["options"]["baseURL"] = closed_url
    async with connected(project) as line:
        with pytest.raises(ModelError, match=r"cannot connect to 127\.0\.0\.1(.|\n)*server is running"):
            await line.send()
    assert len(line.retries) == 2


async def test_a_server_that_falls_silent(project, no_waiting):
    project.config["provider"]["local"]["options"]["timeout"] = 50
    stalls = [Raw([": wait\n\n", "never"], pause=60)] * 6  # Sending may time out too, and that is tried more often.
    async with connected(project, *stalls) as line:
        with pytest.raises(ModelError, match=r"sent nothing for 0\.05 s(.|\n)*timeout"):
            await line.send()


async def test_the_timeout_can_be_turned_off(project):
    project.config["provider"]["local"]["options"]["timeout"] = False
    async with connected(project, "Hi") as line:
        assert (await line.send()).text == "Hi" and (await line.session.model()).options.timeout == float("inf")


async def test_a_server_that_keeps_the_stream_open_after_the_end(project):
    async with connected(project, Raw(["".join(chat({"content": "Hi"}).body), "never"], pause=120)) as line:
        with anyio.fail_after(60):
            assert (await line.send()).text == "Hi"


async def test_an_overflow_teaches_the_window(project):
    async with connected(project, error("maximum context length is 4096 tokens")) as line:
        with pytest.raises(ContextOverflow):
            await line.send()
        model = await line.session.model()
    assert (model.context, model.output) == (4096, 1024)


async def test_a_reply_limit_that_the_server_refuses_is_left_out(project):
    async with connected(project, error("max_tokens is too large: 2000. This model supports at most 1500.")) as line:
        await line.send()
    assert "max_tokens" not in line.requests[1]


def test_a_reply_limit_as_large_as_the_window_leaves_room_for_the_prompt(project):
    project.limit |= {"context": 32_768, "output": 32_768}
    assert project.run().requests[0]["max_tokens"] == 16_384


def allowance(step):
    """An account that may send 30,000 tokens a minute, the reply's limit included."""

    def answer(request):
        size = len(json.dumps(request)) // 4 + request["max_tokens"]
        return error(TOO_LARGE.format(size), 429) if size > 30_000 else step

    return answer


def test_a_reply_limit_that_alone_overflows_is_lowered(project):
    project.limit["output"] = 64_000
    run = project.run(*[allowance("Fits.")] * 2)
    assert [it["max_tokens"] for it in run.requests] == [64_000, 7500] and not project.model.asides
    assert run.outcome.text == "Fits."


def test_a_session_that_outgrows_the_allowance_of_a_minute_is_compacted(project):
    project.model.aside = allowance("A summary.")
    run = project.run(*(allowance(Call("bash", command=f"seq {n}00000 {n}01900")) for n in range(1, 16)))
    assert run.outcome.text == "Done." and "A summary." in run.sent()
    assert not any(isinstance(event, Retry) for event in run.events)


@pytest.mark.parametrize(
    "text",
    [
        "* GenerateContentRequest.tools[0].function_declarations[1].parameters.properties[a].items: missing field.",
        "tools.1.custom.input_schema: JSON schema is invalid.",
        "Invalid schema for function 'think': schema must be a JSON Schema of 'type: object'.",
    ],
)
async def test_a_schema_that_the_server_refuses_costs_only_its_tool(project, text):
    tools = [LOOK, Tool(print, "think", parameters={})]
    async with connected(project, error(text), effort="high") as line:
        await line.send(tools=tools)
        await line.send(tools=tools)
    assert [[it["function"]["name"] for it in body["tools"]] for body in line.requests[1:]] == [["look"]] * 2
    assert "goes on without think" in line.run.alerts and line.requests[2]["reasoning_effort"] == "high"
