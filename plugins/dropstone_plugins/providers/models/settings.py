"""The `model`, `tiers` and `provider` settings."""

from typing import Any, Literal

from typing_extensions import TypedDict

from dropstone import Setting


class Limit(TypedDict, total=False):
    """Tokens: the whole window (`context`), the longest reply (`output`) and, if less, the longest prompt (`input`)."""

    context: int
    output: int
    input: int


class ModelSettings(TypedDict, total=False):
    """One model. `efforts` lists the reasoning depths that it takes; `options` are extra fields for each request.

    `cost` gives dollars for a million tokens of `input`, `output`, `cache_read` and `cache_write`.
    """

    name: str
    limit: Limit
    cost: dict[Literal["input", "output", "cache_read", "cache_write"], float]
    efforts: list[Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]]
    options: dict[str, Any]


class Connection(TypedDict, total=False):
    """How to reach a server. `timeout` is the longest silence to put up with, in milliseconds."""

    baseURL: str
    apiKey: str
    headers: dict[str, str]
    timeout: int


class ProviderSettings(TypedDict, total=False):
    """A server. `api` is "chat", "responses", "anthropic" or a plugin's; opencode's `npm` implies one."""

    api: str
    npm: str
    name: str
    options: Connection
    models: dict[str, ModelSettings]


class Tiers(TypedDict, total=False):
    """The provider/model for each effort: low is `fast`, medium is `pro`, high and xhigh are `heavy`."""

    fast: str
    pro: str
    heavy: str


MODEL = Setting("model", str, "", "The model, as provider/model.")
TIERS: Setting[Tiers] = Setting("tiers", Tiers, {}, "A model for each level of effort.")
PROVIDER: Setting[dict[str, ProviderSettings]] = Setting(
    "provider", dict[str, ProviderSettings], {}, "Model servers, by name. A preset needs no entry."
)
