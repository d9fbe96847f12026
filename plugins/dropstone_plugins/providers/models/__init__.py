"""Chooses the model for each request."""

from typing import Any

from dropstone import ConfigError, Model, Session, Setting, hookimpl


@hookimpl
def register_settings() -> list[Setting[Any]]:
    from dropstone_plugins.providers.models.settings import MODEL, PROVIDER, TIERS

    return [MODEL, TIERS, PROVIDER]


@hookimpl
def model_select(session: Session) -> Model:
    from dropstone_plugins.providers.models.settings import MODEL, PROVIDER, TIERS
    from dropstone_plugins.providers.shared.route import Route

    app = session.app
    effort = app.options.effort or "medium"
    tiers: Any = app.config[TIERS]
    tier = tiers.get({"low": "fast", "medium": "pro"}.get(effort, "heavy"))
    name, _, model = (app.options.model or tier or app.config[MODEL]).partition("/")
    if name not in app.config[PROVIDER]:
        raise ConfigError('No model is set up. Set "model" and "provider" in dropstone.json.')
    block = app.config[PROVIDER][name]
    options, limit = block.get("options", {}), block.get("models", {}).get(model, {}).get("limit", {})
    route = Route(options.get("baseURL", ""), options.get("apiKey", ""), {}, output_known="output" in limit)
    context, output = limit.get("context", 128_000), limit.get("output", 8192)
    return Model(name, model, block.get("api", "chat"), context, output, effort, route)
