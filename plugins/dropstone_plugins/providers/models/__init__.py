"""Chooses the model for each request, and helps the user to set one up."""

from typing import Any

from dropstone import App, Command, Model, Process, Session, Setting, hookimpl


@hookimpl
def register_settings() -> list[Setting[Any]]:
    from dropstone_plugins.providers.models.settings import MODEL, PROVIDER, TIERS

    return [MODEL, TIERS, PROVIDER]


@hookimpl
def register_subcommands() -> dict[str, str]:
    return {
        "models": f"{__name__}.subcommands:models",
        "login": f"{__name__}.subcommands:login",
        "doctor": f"{__name__}.doctor:doctor",
    }


@hookimpl
def register_commands() -> list[Command]:
    from dropstone_plugins.providers.models.commands import effort, models

    return [
        Command("effort", "Set the tier and how deeply it reasons", effort, "[low|medium|high|xhigh]"),
        Command("models", "Pin a model", models, "[provider/model|auto]"),
    ]


@hookimpl
async def app_start(app: App) -> None:
    if app.options.interactive and not _has_model(app):
        from dropstone_plugins.providers.models.setup import first_run

        await first_run(app)


@hookimpl
async def model_select(session: Session) -> Model:
    from dropstone_plugins.providers.models.selection import selection_of

    return await selection_of(session).model(session)


@hookimpl
async def turn_start(session: Session) -> None:
    from dropstone_plugins.providers.models.selection import selection_of

    await selection_of(session).remember()


@hookimpl
def process_prepare(session: Session, process: Process) -> None:
    from dropstone_plugins.providers.models.children import remove_keys

    remove_keys(session, process.env)


def _has_model(app: App) -> bool:
    """The usual cases are told from the raw settings, which costs no validation."""
    options, settings = app.options, app.config.merged
    if options.model or options.resume or options.session or settings.get("model") or settings.get("tiers"):
        return True
    from dropstone_plugins.common.outside import outside_plugins
    from dropstone_plugins.providers.models.logins import read_logins
    from dropstone_plugins.providers.models.presets import HOSTED

    keyed = any(preset.environment_key() for preset in HOSTED.values())
    if keyed or outside_plugins(app, "model_select") or read_logins(app).model:
        return True
    from dropstone_plugins.providers.models.providers import Providers

    return bool(Providers(app).for_tier("pro"))
