"""What the `models` plugin tells a wire format about a model, and what a format learns back."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from dropstone import Model


class Route(NamedTuple):
    """The `options` of a `Model`."""

    url: str
    key: str
    headers: Mapping[str, str]
    preset: str = ""  # the preset that the provider is, if any
    hosted: bool = False  # a hosted preset
    timeout: float | None = None  # seconds of silence to put up with
    efforts: Sequence[str] | None = None  # the depths that the model takes; None if unknown
    thinking: str = ""  # "budget" for Anthropic's older models, which take a number of tokens
    window_guessed: bool = False
    output_known: bool = False
    cost: Mapping[str, Any] | None = None  # dollars for a million tokens
    body: Mapping[str, Any] = {}  # the user's own fields for every request


class ServedWindows(dict[str, int]):
    """Windows that servers revealed in answering, by model id. They overrule the settings."""


def within(model: Model, window: int) -> Model:
    return model._replace(context=window, output=min(model.output, window // 4))


def endpoint(api: str, url: str, path: str) -> str:
    """The address of a path under a base URL, which may carry a query, as Azure's do."""
    base, mark, query = url.partition("?")
    version = "/v1" if api == "anthropic" and not base.rstrip("/").endswith("/v1") else ""
    return f"{base.rstrip('/')}{version}/{path}{mark}{query}"


def request_headers(api: str, route: Route) -> dict[str, str]:
    if api == "anthropic":
        own = {"anthropic-version": "2023-06-01"} | ({"x-api-key": route.key} if route.key else {})
    else:
        own = {"authorization": f"Bearer {route.key}"} if route.key else {}
    return own | {name.lower(): value for name, value in route.headers.items()}
