"""The `websearch` tool."""

from typing import Any, Literal

from typing_extensions import TypedDict

from dropstone import (
    Access,
    App,
    ConfigError,
    Process,
    Session,
    Setting,
    Tool,
    ToolError,
    ToolInput,
    ToolResult,
    hookimpl,
)

EXA_URL = "https://mcp.exa.ai/mcp"
MOST_RESULTS = 25


class SearchSettings(TypedDict, total=False):
    """Where searches go. `backend` is exa by default.

    `url` is the endpoint: optional for Exa, and for SearXNG the address of the instance.
    `apiKey` is an optional Exa key, which lifts the keyless rate limit.
    """

    backend: Literal["exa", "searxng"]
    url: str
    apiKey: str


WEBSEARCH = Setting("websearch", SearchSettings, SearchSettings(), "The back end of the websearch tool.")


async def websearch(call: ToolInput, query: str, numResults: int = 8) -> ToolResult:
    """Search the web. Gives titles, URLs and excerpts."""
    from dropstone_plugins.tools.shared.web import web_url
    from dropstone_plugins.tools.websearch import exa, searxng

    settings = call.session.app.config[WEBSEARCH]
    url, count = web_url(settings.get("url") or EXA_URL), max(1, min(numResults, MOST_RESULTS))
    if settings.get("backend") == "searxng":
        text = await searxng.search(call.session, url, query, count)
    else:
        text = await exa.search(call.session, url, query, count, settings.get("apiKey", ""))
    return ToolResult(text or "No results. Try other words.")


def _access(call: ToolInput) -> Access:
    """The user sees where the search goes and what it says, but no credentials that the endpoint's URL holds."""
    from dropstone_plugins.tools.shared.web import web_url

    if not (query := " ".join(call.args["query"].split())):
        raise ToolError("The query is empty.")
    endpoint = web_url(call.session.app.config[WEBSEARCH].get("url") or EXA_URL)
    return Access(url=f"{endpoint.copy_with(userinfo=b'', query=None, fragment=None)}?q={query}")


@hookimpl
def register_settings() -> list[Setting[Any]]:
    return [WEBSEARCH]


@hookimpl
def app_start(app: App) -> None:
    """Searches meant for a private instance must never fall back to Exa."""
    settings = app.config[WEBSEARCH]
    needed = settings.get("backend") == "searxng" or "url" in settings
    if needed and not settings.get("url", "").startswith(("http://", "https://")):
        file = [layer.path for layer, _ in app.config.each(WEBSEARCH) if layer.trusted][-1]
        raise ConfigError(f"{file}: websearch.url: give the search server's address, starting http:// or https://.")


@hookimpl
def process_prepare(session: Session, process: Process) -> None:
    """Like a model's key, the search key is kept from child processes."""
    if key := session.app.config[WEBSEARCH].get("apiKey"):
        process.env = {name: value for name, value in process.env.items() if value != key}


@hookimpl
def register_tools() -> list[Tool]:
    return [Tool(websearch, access=_access, read_only=True, parallel=True)]
