"""`dropstone session list|export|delete`."""

import json
import shutil
import time
from pathlib import Path
from typing import Annotated, Literal

import typer

from dropstone import App, Options, SessionInfo
from dropstone_plugins.common.console import say
from dropstone_plugins.storage.sessions.choosing import by_prefix
from dropstone_plugins.storage.sessions.export import as_json, as_markdown
from dropstone_plugins.storage.sessions.locks import exclusive

session = typer.Typer(help="List, export and delete sessions.", add_completion=False)
SessionId = Annotated[str, typer.Argument(metavar="ID", help="A session's id, or a unique prefix of it.")]


@session.command("list")
async def list_sessions(
    ctx: typer.Context,
    format: Annotated[Literal["text", "json"], typer.Option(help="How to print them.")] = "text",
    everywhere: Annotated[bool, typer.Option("--all", help="Include other projects' sessions.")] = False,
) -> None:
    """List this project's sessions, newest first."""
    app: App = ctx.obj
    await app.enter(Options())
    sessions = [it for it in await (await app.store()).sessions() if not it.parent]
    folders = {it.directory for it in sessions}
    shown = {it for it in folders if everywhere or it == str(app.cwd) or app.in_project(Path(it))}
    sessions = [it for it in sessions if it.directory in shown]
    if format == "json":
        print(json.dumps([vars(it) for it in sessions]))
    else:
        say("\n".join(_line(it, everywhere) for it in sessions) or "No sessions here.")


@session.command()
async def export(
    ctx: typer.Context,
    prefix: SessionId,
    format: Annotated[Literal["markdown", "json"], typer.Option(help="How to print it.")] = "markdown",
) -> None:
    """Print a session's whole history."""
    app: App = ctx.obj
    await app.enter(Options())
    info = await by_prefix(app, prefix)
    entries = await (await app.store()).load(info.id)
    say((as_json if format == "json" else as_markdown)(info, entries).rstrip())


@session.command()
async def delete(ctx: typer.Context, prefix: SessionId) -> None:
    """Delete a session, with its subagents' sessions, saved output and undo history."""
    app: App = ctx.obj
    await app.enter(Options())
    info = await by_prefix(app, prefix)
    store = await app.store()
    with exclusive(app, info.id):
        for member in await store.sessions():
            if info.id in (member.id, member.parent):
                await store.delete(member.id)
        shutil.rmtree(app.data_dir / "sessions" / info.id, ignore_errors=True)
    say(f"Deleted session {info.id}: {info.title}")


def _line(info: SessionInfo, with_directory: bool) -> str:
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(info.updated))
    line = f"{info.id}  {when}  {info.title}"
    return f"{line}  ({info.directory})" if with_directory else line
