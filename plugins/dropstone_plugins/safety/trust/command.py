"""`dropstone trust`."""

from pathlib import Path
from typing import Annotated

import typer

from dropstone import App, ConfigError, Options, hookimpl
from dropstone_plugins.common.console import say
from dropstone_plugins.safety.shared.records import record_path
from dropstone_plugins.safety.trust.decision import TRUST, Review


class _LoadNothing:
    """The project is looked at as it is written, and none of it runs."""

    @hookimpl(tryfirst=True)
    def project_trust(self) -> bool:
        return False


async def trust(
    ctx: typer.Context,
    directory: Annotated[Path, typer.Argument(help="A folder of the project.")] = Path(),
    revoke: Annotated[bool, typer.Option("--revoke", help="Stop trusting it.")] = False,
) -> None:
    """Trust this project's settings, plugins, tools, agents and commands, until one of them changes."""
    app: App = ctx.obj
    with app.hooks.attached(_LoadNothing(), "trust command"):
        await app.enter(Options(directory))
    if app.root is None:
        raise ConfigError(f"{app.cwd} is not a project: the home folder and those above it never are.")
    if revoke:
        record_path(app, TRUST).unlink(missing_ok=True)
        say(f"{app.root} is not trusted.")
        return
    review = Review(app)
    review.accept()
    say(f"Trusted {app.root}, until its settings or extensions change.")
    for wish in review.wishes():
        say(f"  - {wish}")
