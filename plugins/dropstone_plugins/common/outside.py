"""Notice plugins that do a job in a way of their own."""

from dropstone import App


def outside_plugins(app: App, hook: str) -> list[str]:
    """The names of those that implement `hook` and are not bundled."""
    names = (it.plugin_name for it in app.hooks.implementations(hook))
    return [name for name in names if name not in app.plugins or app.plugins[name].source != "bundled"]
