"""A SearXNG instance's JSON API."""

import json

from dropstone import Json, Session, ToolError
from dropstone_plugins.common.http import httpx
from dropstone_plugins.tools.shared.web import exchange, read_body, status_line

SECONDS = 30
JSON_OFF = "The instance must list json under search.formats in its settings.yml."


async def search(session: Session, instance: httpx.URL, query: str, count: int) -> str:
    path = instance.path.rstrip("/").removesuffix("/search") + "/search"
    url = instance.copy_with(path=path).copy_merge_params({"q": query, "format": "json"})
    async with exchange(session, "GET", url, SECONDS, {"accept": "application/json"}) as response:
        if not response.is_success:
            advice = JSON_OFF if response.status_code == httpx.codes.FORBIDDEN else ""
            raise ToolError(f"The search did not run. {status_line(response)} {advice}".strip())
        body = await read_body(response)
    try:
        return _text(json.loads(body), count)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ToolError(f"The search failed: {url.host} did not answer with SearXNG's JSON. {JSON_OFF}") from error


def _text(answer: Json, count: int) -> str:
    failed = "; ".join(f"{engine}: {reason}" for engine, reason, *_ in answer.get("unresponsive_engines", ()))
    if failed and not answer["results"]:
        limited = any(sign in failed.lower() for sign in ("too many requests", "captcha"))
        cause = "hit a rate limit" if limited else "failed"
        raise ToolError(f"The search did not finish: the engines behind SearXNG {cause} ({failed}).")
    return "\n\n".join(map(_result, answer["results"][:count]))


def _result(result: Json) -> str:
    fields = {"Title": "title", "URL": "url", "Published": "publishedDate", "Text": "content"}
    return "\n".join(f"{label}: {result[key]}" for label, key in fields.items() if result.get(key))
