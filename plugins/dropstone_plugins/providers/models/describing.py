"""Put together what the settings, the server and the catalogue say of a model."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from dropstone import Json, Model
from dropstone_plugins.providers.models.catalogue import TO_MAX, Facts, known_facts
from dropstone_plugins.providers.models.providers import FORMATS, Provider

if TYPE_CHECKING:
    from dropstone_plugins.common.http import httpx

GUESSED_WINDOW = 128_000
GUESSED_LOCAL_WINDOW = 32_768
GUESSED_OUTPUT = 8192
LONGEST_REPLY = 64_000
OPENCODE_OPTIONS = ("reasoningEffort", "reasoningSummary", "textVerbosity", "thinkingConfig")


async def describe_model(provider: Provider, name: str, client: Callable[[], httpx.AsyncClient]) -> Model:
    """The server is asked only if the window is not known otherwise."""
    settings, facts, route = provider.models.get(name, {}), known_facts(name), provider.route
    limit, local = settings.get("limit", {}), bool(route.preset) and not route.hosted
    context = limit.get("input") or limit.get("context") or (facts.context if route.hosted else 0)
    if not context and provider.api in FORMATS:
        from dropstone_plugins.providers.shared.servers import Server

        context, row = await Server(client(), provider.api, route).describe(name)
        facts = _with_listed(facts, row)
    window = context or (GUESSED_LOCAL_WINDOW if local else facts.context or GUESSED_WINDOW)
    # Servers take the reply's limit out of the window, so one as large as the window leaves no room for a prompt.
    declared_output = min(limit.get("output", 0), window // 2)
    output = declared_output or min(facts.output or GUESSED_OUTPUT, LONGEST_REPLY, window // 4)
    options = settings.get("options", {})
    route = route._replace(
        efforts=settings.get("efforts", facts.efforts),
        thinking=facts.thinking,
        window_guessed=not context,
        output_known=bool(declared_output or facts.output),
        cost=settings.get("cost", {} if local else None),
        body={name: value for name, value in options.items() if name not in opencode_options(options)},
    )
    return Model(provider.name, name, provider.api, window, output, options=route)


def opencode_options(options: Json) -> list[str]:
    """Those that opencode's library translates. A server would refuse them as they are."""
    budgeted = isinstance(thinking := options.get("thinking"), dict) and "budgetTokens" in thinking
    return [name for name in options if name in OPENCODE_OPTIONS or (name == "thinking" and budgeted)]


def _with_listed(facts: Facts, row: Json) -> Facts:
    """Anthropic lists a model's abilities, and OpenRouter its longest reply."""
    from dropstone_plugins.providers.shared.wire import count

    output = count(row, "max_tokens") or count(row, "top_provider", "max_completion_tokens")
    facts = facts._replace(output=output or facts.output)
    if not isinstance(abilities := row.get("capabilities"), dict) or "effort" not in abilities:
        return facts
    adaptive, budget = (count(abilities, "thinking", "types", kind, "supported") for kind in ("adaptive", "enabled"))
    efforts = [depth for depth in TO_MAX if count(abilities, "effort", depth, "supported")]
    return facts._replace(efforts=efforts, thinking="budget" if budget and not adaptive else "")
