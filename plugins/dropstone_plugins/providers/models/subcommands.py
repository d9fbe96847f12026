"""`dropstone models` and `dropstone login`."""

from typing import Annotated

import typer

from dropstone import App, ConfigError, Options
from dropstone_plugins.common.console import say, warn
from dropstone_plugins.common.http import new_client
from dropstone_plugins.providers.models.advice import no_model
from dropstone_plugins.providers.models.listing import LOCAL, list_all, window_text
from dropstone_plugins.providers.models.providers import Providers
from dropstone_plugins.providers.models.settings import TIER_NAMES
from dropstone_plugins.providers.models.setup import choose, connect

ProviderName = Annotated[str, typer.Argument(metavar="[PROVIDER]", help="Such as ollama.", show_default=False)]


async def models(ctx: typer.Context, provider: ProviderName = "") -> int:
    """List the models of the providers that you have set up."""
    app: App = ctx.obj
    await app.enter(Options())
    providers = Providers(app)
    names = [provider] if provider else providers.chosen()
    async with new_client() as client:
        listings = await list_all(client, [providers[name] for name in names or LOCAL])
    windows = {name: window for listing in listings for name, window in listing.models.items()}
    if not windows and not names:
        raise no_model()
    tiers, width = _tiers(providers), max(map(len, windows), default=0)
    for name, window in windows.items():
        say(f"{name:{width}}  {window_text(window):>16}  {', '.join(tiers.get(name, ()))}".rstrip())
    for listing in listings:
        if listing.problem and names:
            warn(f"{listing.provider.name} did not list its models: {listing.problem}")
        elif not listing.models and names:
            warn(f"{listing.provider.name} has no models. Install one, or declare it in the settings.")
    return 0 if windows else 1


async def login(ctx: typer.Context, provider: ProviderName = "") -> None:
    """Store a provider's key, or choose a local server's model."""
    app: App = ctx.obj
    await app.enter(Options())
    if not (choice := provider or await choose(app)):
        raise ConfigError("Nothing was chosen, and nothing was stored.")
    await connect(app, choice)
    providers = Providers(app)
    if (chosen := providers.logins.model) and providers.for_tier("pro") != chosen:
        say(f"Your settings choose {providers.for_tier('pro')}. To use this instead, pass --model {chosen}.")
    elif chosen:
        say(f"Dropstone now uses {chosen}.")


def _tiers(providers: Providers) -> dict[str, list[str]]:
    """The tiers that each model serves."""
    tiers: dict[str, list[str]] = {}
    for tier in TIER_NAMES:
        try:
            provider, model = providers.split(providers.for_tier(tier), tier)
        except ConfigError:
            continue
        tiers.setdefault(f"{provider.name}/{model}", []).append(tier)
    return tiers
