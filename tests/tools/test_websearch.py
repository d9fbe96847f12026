import json
from urllib.parse import parse_qs, urlsplit

import pytest

from dropstone import ConfigError, Decision
from dropstone.testing import Call
from dropstone_plugins.tools.websearch import exa
from tests.tools.web_server import Site

JSON, EVENTS = "application/json", "text/event-stream"


@pytest.fixture(autouse=True)
def site(project):
    """Every test searches here, never at the default endpoint."""
    with Site() as site:
        project.config["websearch"] = {"url": f"{site.url}/mcp"}
        yield site


@pytest.fixture
def searxng(project, site):
    project.config["websearch"] = {"backend": "searxng", "url": f"{site.url}/searx/"}
    return lambda body, **more: site.page("/searx/search", json.dumps(body), JSON, **more)


@pytest.fixture
def search(project):
    return lambda query="é & more", **args: project.run(Call("websearch", query=query, **args)).results[0]


def reply(text, **more):
    result = {"content": [{"type": "text", "text": text}], **more}
    return json.dumps({"jsonrpc": "2.0", "id": 1, "result": result}, ensure_ascii=False)


def test_exa_needs_no_key(site, search):
    site.page("/mcp", reply("Title: Rate limits explained (429)"), JSON)
    result = search(numResults=3)
    assert result.output == "Title: Rate limits explained (429)" and not result.error
    (request,) = site.requests
    assert json.loads(request.body)["params"] == {
        "name": "web_search_exa",
        "arguments": {"query": "é & more", "numResults": 3},
    }
    assert "x-api-key" not in request.headers and EVENTS in request.headers["accept"]


def test_an_event_stream_is_read_only_as_far_as_the_answer(site, search):
    events = 'data: {"method": "notifications/message"}\n\nevent: message\ndata: ' + reply("a\u2028b") + "\n\n"
    site.page("/mcp", site.trickle(events.encode(), b": ping\n\n"), EVENTS)
    assert search().output == "a\u2028b"


def test_the_user_sees_the_query_and_no_key(project, site):
    project.config["websearch"] = {"url": site.page("/mcp", status=401) + "?exaApiKey=hunter2", "apiKey": "hunter2"}
    run = project.run(Call("websearch", query="two words"), auto=False, answers=[Decision("once")], agent="plan")
    assert (
        run.asked[0].title == f"{site.url}/mcp?q=two words" and "Check the setting websearch.apiKey" in run.outputs[0]
    )
    assert site.requests[0].headers["x-api-key"] == "hunter2" and "hunter2" not in run.sent() + repr(run.events)


def test_nothing_is_sent_unapproved_or_for_an_empty_query(project, site, search):
    assert project.run(Call("websearch", query="x"), auto=False).results[0].error
    assert search(" ").output == "The query is empty." and not site.requests


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("", 429),
        (reply("web_search_exa error (429): slow down", isError=True), 200),
        (reply("You've hit Exa's free MCP rate limit."), 200),
        (reply("", _meta={"ai.exa/rateLimited": True}), 200),
        (json.dumps({"error": {"code": -32000, "message": "Rate limit exceeded"}}), 200),
    ],
)
def test_a_rate_limit_is_reported_as_one(site, search, body, status):
    site.page("/mcp", body, JSON, status)
    result = search()
    assert result.error and "rate limit" in result.output and "apiKey" in result.output


@pytest.mark.parametrize(
    ("body", "kind", "status", "message"),
    [
        ("", JSON, 503, "HTTP 503"),
        ("<html>", "text/html", 200, "did not answer as Exa does"),
        ("[1]", JSON, 200, "did not answer as Exa does"),
        (": ping\n\n", EVENTS, 200, "did not answer as Exa does"),
        (reply("bad query", isError=True), JSON, 200, "The search failed: bad query"),
    ],
)
def test_a_failure_is_never_called_no_results(site, search, body, kind, status, message):
    site.page("/mcp", body, kind, status)
    result = search()
    assert result.error and message in result.output


def test_a_search_times_out(site, search, monkeypatch):
    monkeypatch.setattr(exa, "SECONDS", 0.2)
    site.page("/mcp", site.trickle(), EVENTS)
    assert "timed out" in search().output


def test_searxng_lists_results(site, searxng, search):
    searxng({"results": [{"title": f"T{n}", "url": f"u{n}", "content": "c", "publishedDate": None} for n in range(5)]})
    assert search(numResults=2).output == "Title: T0\nURL: u0\nText: c\n\nTitle: T1\nURL: u1\nText: c"
    assert parse_qs(urlsplit(site.requests[0].path).query) == {"q": ["é & more"], "format": ["json"]}


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ({"results": []}, 200, "No results."),
        ({"results": [], "unresponsive_engines": [["one", "Suspended: too many requests"]]}, 200, "rate limit"),
        ({"results": [], "unresponsive_engines": [["one", "timeout"]]}, 200, "failed (one: timeout)"),
        ({}, 429, "a rate limit. Retry after 60 s."),
        ({}, 403, "search.formats"),
        ([], 200, "did not answer with SearXNG's JSON"),
    ],
)
def test_searxng_tells_failures_from_no_results(searxng, search, body, status, message):
    searxng(body, status=status, retry_after=60)
    result = search()
    assert message in result.output and result.error == (message != "No results.")


@pytest.mark.parametrize("setting", [{"backend": "searxng"}, {"url": ""}, {"url": "search.internal"}])
def test_a_missing_address_stops_the_program(project, setting):
    project.config["websearch"] = setting
    with pytest.raises(ConfigError, match=r"dropstone\.json: websearch\.url"):
        project.run()


def test_a_moved_endpoint_is_named_and_not_followed(site, search):
    site.redirect("/mcp", "/new")
    assert search().output.endswith("HTTP 302 Found, pointing to /new.") and len(site.requests) == 1


def test_commands_do_not_inherit_the_key(project, monkeypatch):
    monkeypatch.setenv("SEARCH_KEY", "exa-secret")
    project.config["websearch"]["apiKey"] = "{env:SEARCH_KEY}"
    assert project.run(Call("bash", command="echo ${SEARCH_KEY-unset}")).outputs[0].startswith("unset")
