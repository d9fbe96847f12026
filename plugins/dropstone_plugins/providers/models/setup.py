"""The guided set-up, for the first run and for `dropstone login`."""

from dropstone import App, ConfigError
from dropstone_plugins.common.console import ask_line, say
from dropstone_plugins.common.folders import key_store
from dropstone_plugins.common.http import new_client
from dropstone_plugins.providers.models.advice import FREE_MODEL, no_model
from dropstone_plugins.providers.models.listing import LOCAL, Listing, list_all, list_one
from dropstone_plugins.providers.models.logins import save_login
from dropstone_plugins.providers.models.presets import HOSTED
from dropstone_plugins.providers.models.providers import Provider, Providers


async def first_run(app: App) -> None:
    say("Dropstone needs a model: one on a server of yours, or a provider's key.")
    while True:
        choice = await choose(app)
        if not choice:
            raise no_model()
        try:
            return await connect(app, choice)
        except ConfigError as error:
            say(str(error))


async def choose(app: App) -> str:
    """A served model, or the name of a provider that takes a key; empty if the user leaves."""
    providers = Providers(app)
    own = [providers[name] for name in dict.fromkeys([*providers.blocks, *LOCAL])]
    async with new_client() as client:
        listings = await list_all(client, [provider for provider in own if not provider.route.hosted])
    served = _served(listings)
    if not served:
        say(f"\nNo Ollama, llama.cpp or LM Studio server offers a model here.\n{FREE_MODEL}")
    locked = {it.provider.name: f"Enter a key for {it.provider.name}" for it in listings if it.refused}
    return await _pick(served | locked | {name: f"Enter a key for {preset.title}" for name, preset in HOSTED.items()})


async def connect(app: App, choice: str) -> None:
    """Remember a model, or ask for what a provider needs and remember that."""
    name, _, model = choice.partition("/")
    provider = Providers(app)[name]
    if model:
        save_login(app, name, "", choice)
    elif provider.route.preset in LOCAL:
        await _connect_local(app, provider)
    else:
        await _store_key(app, provider)


async def _connect_local(app: App, provider: Provider) -> None:
    async with new_client() as client:
        listing = await list_one(client, provider)
    if listing.refused:
        await _store_key(app, provider)
        return
    if not listing.served:
        raise ConfigError(f"{provider.preset.title} offers no model: {listing.problem or 'it has none installed'}.")
    if not (choice := await _pick(_served([listing]))):
        raise ConfigError("No model was chosen, and nothing was stored.")
    save_login(app, provider.name, "", choice)


async def _store_key(app: App, provider: Provider) -> None:
    key = await ask_line(f"Key for {provider.preset.title or provider.name} (not shown): ", secret=True)
    if not key:
        raise ConfigError("No key was given, and nothing was stored.")
    provider = provider._replace(route=provider.route._replace(key=key))
    provider.check()
    async with new_client() as client:
        listing = await list_one(client, provider)
    if listing.refused:
        raise ConfigError(f"{provider.name} refused that key, so it was not stored. {listing.problem}")
    default = provider.name if provider.route.hosted else next(iter(listing.models), "")
    save_login(app, provider.name, key, default)
    say(f"Stored in {key_store(app)}, which only you can read.")
    if listing.problem:
        say(f"The key could not be checked: {listing.problem}")
    if Providers(app)[provider.name].route.key != key:
        say("A key in the settings or the environment takes precedence over it.")


def _served(listings: list[Listing]) -> dict[str, str]:
    names = [f"{listing.provider.name}/{name}" for listing in listings for name in listing.served]
    return {name: f"Use {name}" for name in names}


async def _pick(choices: dict[str, str]) -> str:
    say()
    for number, label in enumerate(choices.values(), 1):
        say(f"{number:3}. {label}")
    accepted = {str(number): name for number, name in enumerate(choices, 1)} | {name: name for name in choices}
    while (answer := await ask_line("\nChoose a number, or press Enter to leave: ")) and answer not in accepted:
        say(f"That is not one of 1 to {len(choices)}.")
    return accepted.get(answer, "")
