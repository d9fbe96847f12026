"""Each plugin's source, hooks and state, and what it replaces."""

import json
from collections import defaultdict
from collections.abc import Mapping
from typing import Annotated, Literal

import anyio
import typer

from dropstone import Agent, App, Json, Options, Session, SessionInfo
from dropstone_plugins.common.console import say
from dropstone_plugins.ui.shared import options as flags

CONTRIBUTIONS = {
    "register_tools": "tool",
    "register_commands": "command",
    "register_subcommands": "subcommand",
    "register_agents": "agent",
    "register_ui": "UI",
    "register_store": "store",
}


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
    async with anyio.create_task_group() as tasks:
        # The session is never opened, so no server starts and nothing is stored.
        session = Session(app, SessionInfo("0" * 8, str(app.cwd)), Agent("build"), None, tasks)
        for hook, kind in CONTRIBUTIONS.items():
            winners: dict[str, str] = {}
            for plugin, items in await app.hooks.answers(hook, app.report, app=app, session=session):
                for name in items if isinstance(items, Mapping) else [item.name for item in items]:
                    if (winner := winners.setdefault(name, plugin)) != plugin:
                        replaced[winner].append(f"the {kind} {name} of {plugin} ({app.plugins[plugin].source})")
        tasks.cancel_scope.cancel()
    for key, default, kind in (("ui", "terminal", "UI"), ("storage", "sqlite", "store")):
        chosen = app.config.merged.get(key, default)
        for plugin, offered in await app.hooks.answers(f"register_{kind.lower()}", app.report):
            if chosen != default and chosen in offered:
                replaced[plugin].append(f"the {kind} {default}")
    return replaced


def _describe(row: Json) -> str:
    lines = [f"{row['name']} ({row['source']})" + ("" if row["state"] == "loaded" else f": {row['state']}")]
    lines += [f"  {row['error']}"] if row["error"] else []
    lines += [f"  hooks: {', '.join(row['hooks'])}"] if row["hooks"] else []
    return "\n".join(lines + [f"  replaces {what}" for what in row["replaces"]])
