"""Ask a server which models it has, and how large a window it gives them."""

from collections.abc import Iterable
from typing import Any

import anyio

from dropstone import Json
from dropstone_plugins.common.http import httpx
from dropstone_plugins.providers.shared.failures import Failure, NotAStream, Unreachable
from dropstone_plugins.providers.shared.route import Route, endpoint, request_headers
from dropstone_plugins.providers.shared.wire import count

PATIENCE_SECONDS = 5
# llama.cpp's `n_ctx_train` and LM Studio's `max_context_length` are what a model could take, not what it gets.
WINDOW_FIELDS = ("max_input_tokens", "max_model_len", "context_length", "context_window")


class Server:
    def __init__(self, client: httpx.AsyncClient, api: str, route: Route) -> None:
        self._client, self._api, self._route = client, api, route

    async def models(self) -> dict[str, Json]:
        """What the server says of each model, by name. Raises `Failure`."""
        path = "models?limit=1000" if self._route.preset == "anthropic" else "models"
        listing = await self._get(endpoint(self._api, self._route.url, path))
        if "data" not in listing:
            raise NotAStream("the answer is not a list of models")
        prefix = "models/" if self._route.preset == "gemini" else ""
        return {str(row["id"]).removeprefix(prefix): row for row in _rows(listing["data"]) if row.get("id")}

    async def describe(self, name: str) -> tuple[int, Json]:
        """A model's window, or 0, and its entry in the list of models. A server that cannot say is no error."""
        try:
            row = (await self.models()).get(name, {})
        except Unreachable:
            return 0, {}
        except Failure:
            row = {}
        return (0 if self._route.hosted else await self._loaded_window(name)) or listed_window(row), row

    async def ollama_window(self, name: str) -> int:
        """Ollama settles a window when it loads the model, so this is 0 before that."""
        for row in _rows((await self._own_api("api/ps")).get("models")):
            if str(row.get("name")).lower() in (name.lower(), f"{name.lower()}:latest"):
                return count(row, "context_length")
        return 0

    async def _loaded_window(self, name: str) -> int:
        return (
            await self.ollama_window(name)
            or count(await self._own_api("props"), "default_generation_settings", "n_ctx")  # llama.cpp
            or count(await self._own_api(f"api/v0/models/{name}"), "loaded_context_length")  # LM Studio
        )

    async def _own_api(self, path: str) -> Json:
        root = self._route.url.partition("?")[0].rstrip("/").removesuffix("/v1")
        try:
            return await self._get(f"{root}/{path}")
        except Failure:
            return {}

    async def _get(self, url: str) -> Json:
        try:
            with anyio.fail_after(PATIENCE_SECONDS):
                response = await self._client.get(url, headers=request_headers(self._api, self._route))
        except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
            where = httpx.URL(self._route.url).netloc.decode()
            raise Unreachable(f"cannot connect to {where}: {str(error) or 'timed out'}") from None
        if not response.is_success:
            raise Failure(response.text, response.status_code, response.headers)
        try:
            answer = response.json()
        except (ValueError, RecursionError):
            raise NotAStream("the answer is not JSON") from None
        return answer if isinstance(answer, dict) else {"data": answer}


def listed_window(row: Json) -> int:
    return count(row, "meta", "n_ctx") or next(filter(None, (count(row, field) for field in WINDOW_FIELDS)), 0)


def _rows(rows: Any) -> Iterable[Json]:
    return [row for row in rows if isinstance(row, dict)] if isinstance(rows, list) else []
