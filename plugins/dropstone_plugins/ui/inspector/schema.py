"""The JSON Schema of the configuration, from the settings that plugins declare."""

import json

import typer
from pydantic import TypeAdapter

from dropstone import App, Json, Options


async def print_schema(ctx: typer.Context) -> None:
    """Print the JSON Schema of dropstone.json, your plugins' settings included."""
    app: App = ctx.obj
    await app.enter(Options())
    print(json.dumps(await configuration_schema(app), indent=2))


async def configuration_schema(app: App) -> Json:
    settings = dict(sorted((await app.settings()).items()))
    parts, shared = TypeAdapter.json_schemas(
        [(name, "validation", TypeAdapter(it.kind)) for name, it in settings.items()]
    )
    properties = {name: parts[name, "validation"] | {"description": it.description} for name, it in settings.items()}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Dropstone configuration",
        "type": "object",
        "allowComments": True,
        "allowTrailingCommas": True,
        "properties": {"$schema": {"type": "string"}, **properties},
        **shared,
    }
