"""`dropstone undo` and `dropstone redo`."""

from typing import Annotated

import typer

from dropstone import App, DropstoneError, Options
from dropstone_plugins.common.console import say
from dropstone_plugins.safety.checkpoints.commands import run_command

SessionId = Annotated[
    str, typer.Option("--session", "-s", metavar="ID", help="A session's id or its start. Default: the latest here.")
]


async def undo(ctx: typer.Context, session: SessionId = "") -> None:
    """Take back what the last prompt changed."""
    await _run(ctx.obj, "undo", session)


async def redo(ctx: typer.Context, session: SessionId = "") -> None:
    """Replay what was undone."""
    await _run(ctx.obj, "redo", session)


async def _run(app: App, direction: str, session_id: str) -> None:
    await app.enter(Options(session=session_id, resume=True))
    if not session_id and all(it.directory != str(app.cwd) for it in await (await app.store()).sessions()):
        raise DropstoneError(f"Nothing to {direction}: no session was started here. See `dropstone session list`.")
    async with app.open_session() as session:
        say((await run_command(session, direction)).text)
