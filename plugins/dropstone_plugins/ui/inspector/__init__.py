"""`dropstone plugins` and `dropstone schema`: what is loaded, and what it can be set to."""

from dropstone import App, hookimpl


@hookimpl
def register_subcommands() -> dict[str, str]:
    return {
        "plugins": "dropstone_plugins.ui.inspector.plugins:list_plugins",
        "schema": "dropstone_plugins.ui.inspector.schema:print_schema",
    }


@hookimpl
def app_start(app: App) -> None:
    """A misspelt name leaves its plugin on. Any other unknown name may be a plugin of another project."""
    for name in app.config.merged.get("plugins", {}).get("disable", ()):
        if name not in app.plugins:
            from difflib import get_close_matches

            for near in get_close_matches(name, app.plugins, 1, cutoff=0.75):
                app.warnings.append(f'plugins.disable: there is no plugin "{name}". Did you mean "{near}"?')
