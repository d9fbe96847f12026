"""`dropstone doctor`. It sends no prompt, so it costs nothing."""

import platform
import shutil
import sys
import tempfile
from collections.abc import Iterator
from typing import Literal, NamedTuple

import importlib_metadata
import typer

from dropstone import App, ConfigError, Model, Options
from dropstone_plugins.common.console import say
from dropstone_plugins.common.folders import private_folder
from dropstone_plugins.common.http import httpx, new_client
from dropstone_plugins.common.outside import outside_plugins
from dropstone_plugins.providers.models.advice import no_model
from dropstone_plugins.providers.models.describing import describe_model
from dropstone_plugins.providers.models.listing import Listing, list_one
from dropstone_plugins.providers.models.providers import FORMATS, Provider, Providers
from dropstone_plugins.providers.models.settings import TIER_NAMES
from dropstone_plugins.providers.shared.windows import CRAMPED

PROGRAMS = {
    "git": "the model is not told the state of a repository",
    "rg": "grep is slower",
    "sandbox-exec" if sys.platform == "darwin" else "bwrap": "--sandbox cannot start",
}


class Finding(NamedTuple):
    level: Literal["ok", "note", "FAIL"]
    text: str


async def doctor(ctx: typer.Context) -> int:
    """Check the settings, the plugins and the models."""
    app: App = ctx.obj
    await app.enter(Options())
    app.config.check(await app.settings())
    say(f"dropstone {importlib_metadata.version('dropstone')}, Python {platform.python_version()}, {sys.platform}")
    async with new_client() as client:
        findings = [*_installation(app), _data_folder(app), *await _models(app, client)]
    findings += [Finding("note", warning) for warning in app.take_warnings()]
    for level, text in findings:
        say(f"{level:5}{text}".replace("\n", "\n     "))
    return int(any(finding.level == "FAIL" for finding in findings))


def _installation(app: App) -> Iterator[Finding]:
    for layer in app.config.layers:
        if layer.trusted:
            yield Finding("ok", f"Settings from {layer.path}")
        else:
            yield Finding("note", f"{layer.path} is not trusted. See `dropstone trust`.")
    if broken := [name for name, plugin in app.plugins.items() if plugin.error]:
        yield Finding("FAIL", f"Plugins that did not load: {', '.join(broken)}")
    else:
        yield Finding("ok", f"{sum(not plugin.disabled for plugin in app.plugins.values())} plugins")
    for program, loss in PROGRAMS.items():
        if path := shutil.which(program):
            yield Finding("ok", f"{program} at {path}")
        else:
            yield Finding("note", f"{program} is not on PATH, so {loss}.")


def _data_folder(app: App) -> Finding:
    try:
        with tempfile.TemporaryFile(dir=private_folder(app), buffering=0) as probe:
            probe.write(b"probe")
    except OSError as error:
        return Finding("FAIL", f"Cannot write to {app.data_dir}: {error.strerror}. Fix that, or set XDG_DATA_HOME.")
    return Finding("ok", f"Data in {app.data_dir}")


async def _models(app: App, client: httpx.AsyncClient) -> list[Finding]:
    providers = Providers(app)
    if not providers.for_tier("pro"):
        if choosers := outside_plugins(app, "model_select"):
            return [Finding("note", f"The model is left to {', '.join(choosers)}, and was not checked.")]
        return [Finding("FAIL", str(no_model()))]
    findings: dict[str, Finding] = {}
    for tier in TIER_NAMES:
        try:
            provider, name = providers.split(providers.for_tier(tier), tier)
        except ConfigError as error:
            findings[str(error)] = Finding("FAIL", str(error))
            continue
        if (model := f"{provider.name}/{name}") not in findings:
            findings[model] = await _model(app, client, provider, name)
    return list(findings.values())


async def _model(app: App, client: httpx.AsyncClient, provider: Provider, name: str) -> Finding:
    plugin = app.plugins.get(provider.api)
    if provider.api in FORMATS and (plugin is None or plugin.disabled):
        return Finding("FAIL", f"{provider.name}/{name} needs the `{provider.api}` plugin, which is disabled.")
    if provider.api not in FORMATS and not outside_plugins(app, "model_call"):
        remedy = f"Set provider.{provider.name}.api to one of {', '.join(FORMATS)}, or install its plugin."
        return Finding("FAIL", f'No plugin speaks the format "{provider.api}". {remedy}')
    listing = await list_one(client, provider)
    if listing.refused:
        return Finding(
            "FAIL", f"{provider.name} refused the key: {listing.problem}\nRun `dropstone login {provider.name}`."
        )
    if listing.unreachable:
        return Finding(
            "FAIL", f"{provider.name}: {listing.problem}\nCheck that the server is running, and its baseURL."
        )
    return _judged(await describe_model(provider, name, lambda: client), listing)


def _judged(model: Model, listing: Listing) -> Finding:
    text = f"{model.id}, {model.api} format, window of {model.context:,} tokens"
    if listing.problem:
        return Finding("note", f"{text}. The server did not list its models: {listing.problem}")
    if model.api in FORMATS and not {model.name, f"{model.name}:latest"} & listing.served.keys():
        return Finding("note", f"{text}. The server does not list it: see `dropstone models {model.provider}`.")
    if model.options.window_guessed:
        return Finding("note", f"{text}. That is a guess until the server tells it, or limit.context is set.")
    if model.context < CRAMPED:
        return Finding("note", f"{text}. That is small for an agent: give the server 32,768 or more.")
    return Finding("ok", text)
