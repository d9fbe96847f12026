"""Plugins that choose or call models in a way of their own."""

from dropstone import App


def outside_plugins(app: App, hook: str) -> list[str]:
    """The names of those that implement `hook` and are not bundled."""
    bundled = {name for name, plugin in app.plugins.items() if plugin.source == "bundled"}
    return [it.plugin_name for it in app.hooks.implementations(hook) if it.plugin_name not in bundled]
