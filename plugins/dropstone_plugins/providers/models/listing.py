"""The models on offer, asked of several providers at once."""

from typing import NamedTuple

import anyio

from dropstone import ConfigError
from dropstone_plugins.common.http import httpx
from dropstone_plugins.providers.models.catalogue import known_facts
from dropstone_plugins.providers.models.presets import HOSTED, PRESETS
from dropstone_plugins.providers.models.providers import FORMATS, Provider
from dropstone_plugins.providers.shared.failures import Failure, Unreachable
from dropstone_plugins.providers.shared.servers import Server, listed_window

LOCAL = [name for name in PRESETS if name not in HOSTED]
NOT_FOR_CODING = ("embed", "whisper", "tts", "dall-e", "moderation", "transcribe", "realtime", "rerank")


class Listing(NamedTuple):
    provider: Provider
    served: dict[str, int]  # each model's window, or 0
    problem: str = ""
    refused: bool = False  # the problem is the key
    unreachable: bool = False

    @property
    def models(self) -> dict[str, int]:
        """Windows by provider/model: the declared ones and a preset's tiers first, then the server's."""
        provider, windows = self.provider, {}
        for name in (*provider.models, *provider.preset.tiers.values(), *self.served):
            declared = provider.models.get(name, {}).get("limit", {}).get("context")
            known = known_facts(name).context if provider.route.hosted else 0
            windows[f"{provider.name}/{name}"] = declared or self.served.get(name) or known
        return windows


async def list_all(client: httpx.AsyncClient, providers: list[Provider]) -> list[Listing]:
    found: dict[str, Listing] = {}

    async def ask(provider: Provider) -> None:
        found[provider.name] = await list_one(client, provider)

    async with anyio.create_task_group() as together:
        for provider in providers:
            together.start_soon(ask, provider)
    return [found[provider.name] for provider in providers]


async def list_one(client: httpx.AsyncClient, provider: Provider) -> Listing:
    try:
        provider.check()
        rows = await Server(client, provider.api, provider.route).models() if provider.api in FORMATS else {}
    except ConfigError as error:
        return Listing(provider, {}, str(error))
    except Failure as failure:
        refused = failure.bad_key and not failure.says("missing scopes")  # A key may use models but not list them.
        return Listing(provider, {}, failure.reason(provider.route.key), refused, isinstance(failure, Unreachable))
    wanted = [name for name in rows if not any(word in name.lower() for word in NOT_FOR_CODING)]
    return Listing(provider, {name: listed_window(rows[name]) for name in wanted})


def window_text(tokens: int) -> str:
    return f"{tokens:,} tokens" if tokens else ""
