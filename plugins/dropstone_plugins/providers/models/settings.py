"""The `model`, `tiers` and `provider` settings."""

from typing import Any, Literal

from pydantic import NonNegativeInt
from typing_extensions import TypedDict

from dropstone import Setting


class Limit(TypedDict, total=False):
    """Tokens: the whole window (`context`), the longest reply (`output`) and, if less, the longest prompt (`input`)."""

    context: NonNegativeInt
    output: NonNegativeInt
    input: NonNegativeInt


class Cost(TypedDict, total=False):
    """Dollars for a million tokens. Cached ones cost as much as `input`, unless given."""

    input: float
    output: float
    cache_read: float
    cache_write: float


class ModelSettings(TypedDict, total=False):
    """One model. `efforts` lists the reasoning depths that it takes; `options` are extra fields for each request."""

    name: str
    limit: Limit
    cost: Cost
    efforts: list[Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]]
    options: dict[str, Any]


class Connection(TypedDict, total=False):
    """How to reach a server. `timeout` is the longest silence to put up with, in milliseconds, or false for any."""

    baseURL: str
    apiKey: str
    headers: dict[str, str]
    timeout: NonNegativeInt | Literal[False]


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


TIER_NAMES = ("fast", "pro", "heavy")
MODEL = Setting("model", str, "", "The model, as provider/model.")
TIERS: Setting[Tiers] = Setting("tiers", Tiers, {}, "A model for each level of effort.")
PROVIDER: Setting[dict[str, ProviderSettings]] = Setting(
    "provider", dict[str, ProviderSettings], {}, "Model servers, by name. A preset needs no entry."
)
