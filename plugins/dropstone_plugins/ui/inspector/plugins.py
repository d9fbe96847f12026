"""Each plugin's source, hooks and state, and what it replaces."""

import json
from collections import defaultdict
from collections.abc import Mapping
from typing import Annotated, Literal

import anyio
import typer

from dropstone import Agent, App, Json, Options, Session, SessionInfo, describe
from dropstone_plugins.common.console import say
from dropstone_plugins.ui.shared import options as flags

CONTRIBUTIONS = {
    "tool": "register_tools",
    "command": "register_commands",
    "subcommand": "register_subcommands",
    "agent": "register_agents",
    "UI": "register_ui",
    "store": "register_store",
}
CHOSEN_BY = {"UI": "ui", "store": "storage"}  # the setting that picks one


async def list_plugins(
    ctx: typer.Context,
    trust: flags.Trust = False,
    format: Annotated[Literal["text", "json"], typer.Option(help="How to print them.")] = "text",
) -> None:
    """List plugins: their source, their hooks, what they replace and why one failed."""
    app: App = ctx.obj
    await app.enter(Options(trust=trust))
    replaced = await _replacements(app)
    rows = [
        {
            "name": name,
            "source": plugin.source,
            "state": "disabled" if plugin.disabled else "failed" if plugin.error else "loaded",
            "error": plugin.error,
            "hooks": _hooks(app, name),
            "replaces": replaced[name],
        }
        for name, plugin in app.plugins.items()
    ]
    say(json.dumps(rows) if format == "json" else "\n".join(map(_describe, rows)))


def _hooks(app: App, name: str) -> list[str]:
    plugin = app.hooks.manager.get_plugin(name)
    return sorted({caller.name for caller in (plugin and app.hooks.manager.get_hookcallers(plugin)) or ()})


async def _replacements(app: App) -> Mapping[str, list[str]]:
    replaced: dict[str, list[str]] = defaultdict(list)
    for kind, hook in CONTRIBUTIONS.items():
        winners: dict[str, str] = {}
        for plugin, name in await _offers(app, hook):
            if (winner := winners.setdefault(name, plugin)) != plugin:
                replaced[winner].append(f"the {kind} {name} of {plugin} ({app.plugins[plugin].source})")
        setting = (await app.settings()).get(CHOSEN_BY.get(kind, ""))
        if setting and (chosen := app.config[setting]) != setting.default and chosen in winners:
            replaced[winners[chosen]].append(f"the {kind} {setting.default}")
    return replaced


async def _offers(app: App, hook: str) -> list[tuple[str, str]]:
    """The plugin and the name of each contribution, winners first."""
    offers = []
    async with anyio.create_task_group() as tasks:
        # The session is never opened, so no server starts and nothing is stored.
        session = Session(app, SessionInfo("0" * 8, str(app.cwd)), Agent("build"), None, tasks)
        for plugin, items in await app.hooks.answers(hook, app.report, app=app, session=session):
            try:
                offers += [(plugin, item if isinstance(items, Mapping) else item.name) for item in items]
            except Exception as error:
                app.warnings.append(f"Plugin {plugin} failed in {hook}: {describe(error)}")
        tasks.cancel_scope.cancel()
    return offers


def _describe(row: Json) -> str:
    lines = [f"{row['name']} ({row['source']})" + ("" if row["state"] == "loaded" else f": {row['state']}")]
    lines += [f"  {row['error']}"] if row["error"] else []
    lines += [f"  hooks: {', '.join(row['hooks'])}"] if row["hooks"] else []
    return "\n".join(lines + [f"  replaces {what}" for what in row["replaces"]])
