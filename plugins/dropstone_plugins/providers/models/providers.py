"""The providers at hand, from the settings, the presets, the environment and stored logins."""

import math
import os
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import urlsplit

from dropstone import App, ConfigError
from dropstone_plugins.providers.models.logins import Logins, read_logins
from dropstone_plugins.providers.models.presets import ALIASES, HOSTED, PRESETS, Preset
from dropstone_plugins.providers.models.settings import MODEL, PROVIDER, TIERS, ModelSettings
from dropstone_plugins.providers.shared.route import Route

NPM_APIS = {"@ai-sdk/anthropic": "anthropic", "@ai-sdk/openai": "responses", "@ai-sdk/openai-compatible": "chat"}
FORMATS = ("chat", "responses", "anthropic")
NO_PRESET = Preset("", "")


class Provider(NamedTuple):
    name: str
    api: str
    route: Route
    preset: Preset
    models: dict[str, ModelSettings]

    def check(self) -> None:
        """Raise unless a request could be sent. Another plugin's format has its own needs."""
        route, setting = self.route, f"provider.{self.name}.options"
        if self.api in FORMATS and not _is_web_address(route.url):
            example = "an http:// or https:// address, such as http://127.0.0.1:8080/v1"
            raise ConfigError(f"{setting}.baseURL must be {example}. It is {route.url!r}.")
        if route.hosted and not route.key and not route.headers and route.url == self.preset.url:
            variable = self.preset.key_variable
            raise ConfigError(f"{self.name} needs a key. Set {variable}, or run `dropstone login {self.name}`.")
        if not all(
            text.isascii() and text.isprintable() for text in (route.key, *route.headers, *route.headers.values())
        ):
            raise ConfigError(f"The key or a header of {self.name} has a line break or a character that is not ASCII.")


class Providers:
    def __init__(self, app: App) -> None:
        self.blocks = app.config[PROVIDER]
        self.model = app.config[MODEL]
        self.tiers = {tier: str(name) for tier, name in app.config[TIERS].items() if name}
        try:
            self.logins = read_logins(app)
        except ConfigError as error:  # The settings and the environment may be enough.
            self.logins = Logins({})
            app.warnings.append(str(error))

    def __contains__(self, name: str) -> bool:
        return name in self.blocks or ALIASES.get(name, name) in PRESETS

    def __getitem__(self, name: str) -> Provider:
        if name not in self:
            known = ", ".join(dict.fromkeys([*self.blocks, *PRESETS]))
            raise ConfigError(f'There is no provider "{name}". Name a model as provider/model, with one of: {known}.')
        preset_name, block = ALIASES.get(name, name), self.blocks.get(name, {})
        preset, options = PRESETS.get(preset_name, NO_PRESET), block.get("options", {})
        key = options.get("apiKey") or preset.environment_key() or self.logins.keys.get(name, "")
        route = Route(
            url=options.get("baseURL", _url_from_environment(preset) or preset.url).strip(),
            key=key.strip(),
            headers={header: value.strip() for header, value in options.get("headers", {}).items()},
            preset=preset_name if preset_name in PRESETS else "",
            hosted=preset_name in HOSTED,
            timeout=math.inf if options.get("timeout") is False else options.get("timeout", 0) / 1000 or None,
        )
        api = block.get("api") or NPM_APIS.get(block.get("npm", ""), preset.api)
        return Provider(name, api, route, preset, block.get("models", {}))

    def chosen(self) -> list[str]:
        """The providers that the user has named or given a key."""
        named = [model.partition("/")[0] for model in (self.model, *self.tiers.values())]
        keyed = [name for name, preset in HOSTED.items() if preset.environment_key()]
        return [name for name in dict.fromkeys([*named, *self.blocks, *self.logins.keys, *keyed]) if name in self]

    def for_tier(self, tier: str) -> str:
        """A provider/model, or a preset's name alone; empty if nothing is set up."""
        if named := self.tiers.get(tier) or self.model:
            return named
        usual = self.tiers.get("pro") or self.logins.model
        other = usual or next(iter(self.tiers.values()), "")
        if (provider := other.partition("/")[0]) in HOSTED:  # It has a model of its own for this tier.
            return provider
        return usual or next(self._defaults(), other)

    def _defaults(self) -> Iterator[str]:
        for provider in map(self.__getitem__, self.chosen()):
            if provider.route.hosted and provider.route.key:
                yield provider.name
            elif not provider.route.hosted and provider.models:
                yield f"{provider.name}/{next(iter(provider.models))}"

    def split(self, name: str, tier: str) -> tuple[Provider, str]:
        """The provider and the model that a name stands for. A preset's name alone means its model for `tier`."""
        provider_name, _, model = name.partition("/")
        provider = self[provider_name]
        if not (model := model or provider.preset.tiers.get(tier, "")):
            raise ConfigError(f"Name a model, as {provider_name}/MODEL. `dropstone models {provider_name}` lists them.")
        provider.check()
        return provider, model

    def secrets(self) -> set[str]:
        found = set(self.logins.keys.values())
        for block in self.blocks.values():
            options = block.get("options", {})
            found.add(options.get("apiKey", "").strip())
            for header, value in options.get("headers", {}).items():
                if any(word in header.lower() for word in ("auth", "key", "token")):
                    found |= {value.strip(), *value.split()[-1:]}
        return found | {preset.environment_key() for preset in HOSTED.values()}


def _url_from_environment(preset: Preset) -> str:
    url = os.environ.get(preset.url_variable, "").strip()
    if not url or preset.key_variable:
        return url
    if "://" not in url:  # OLLAMA_HOST is usually a host, with or without a port.
        host = f"127.0.0.1{url}" if url.startswith(":") else url
        url = f"http://{host}" if host.rpartition(":")[2].isdigit() and ":" in host else f"http://{host}:11434"
    return f"{url.rstrip('/').removesuffix('/v1')}/v1"


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        host = (parts.hostname or "").encode("idna")
        return parts.scheme in ("http", "https") and bool(host) and parts.port != 0 and url.isprintable()
    except ValueError:
        return False
