"""A project's settings and code load only once the user has seen them."""

import os

from dropstone import App, hookimpl


@hookimpl
async def project_trust(app: App) -> bool:
    if app.options.trust:
        return True
    if app.root is None or not _might_matter(app):
        return False
    from dropstone_plugins.safety.trust.decision import decide

    return await decide(app)


@hookimpl
def register_subcommands() -> dict[str, str]:
    return {"trust": "dropstone_plugins.safety.trust.command:trust"}


def _might_matter(app: App) -> bool:
    """Whether there is anything to trust, or a record that this project may be in."""
    folders = [app.data_dir / "trust", *(folder / ".dropstone" for folder in app.project_dirs)]
    return any(layer.scope == "project" for layer in app.config.layers) or any(map(os.path.isdir, folders))
