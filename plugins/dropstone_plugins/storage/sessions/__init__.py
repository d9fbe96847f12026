"""Managing sessions, whichever store holds them: resuming, forking, locking, `dropstone session` and `/export`."""

import os
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from dropstone import App, Command, DropstoneError, Options, Reply, Session, SessionInfo, hookimpl
from dropstone_plugins.storage.sessions.locks import exclusive


@hookimpl
async def session_choose(app: App, options: Options, new: SessionInfo) -> SessionInfo:
    from dropstone_plugins.storage.sessions.choosing import by_prefix, fork, latest_here

    earlier = await (by_prefix(app, options.session) if options.session else latest_here(app))
    if earlier.directory != new.directory:
        app.warnings.append(f"Session {earlier.id} comes from {earlier.directory}, but you are in {new.directory}.")
        if not os.path.isdir(earlier.directory):  # The project has moved, and `--continue` should find it here.
            earlier.directory = new.directory
    return await fork(app, earlier, new) if options.fork else earlier


@hookimpl
@asynccontextmanager
async def session_claim(session: Session) -> AsyncIterator[None]:
    with exclusive(session.app, session.id):
        yield


@hookimpl
def register_subcommands() -> dict[str, str]:
    return {"session": "dropstone_plugins.storage.sessions.subcommands:session"}


@hookimpl
def register_commands() -> list[Command]:
    return [Command("export", "Save this conversation as Markdown", _export, "[file]")]


async def _export(session: Session, name: str) -> Reply:
    from dropstone_plugins.storage.sessions.export import as_markdown

    path = session.app.cwd / os.path.expanduser(name or f"session-{session.id}-{time.strftime('%Y%m%d-%H%M%S')}.md")
    text = as_markdown(session.info, await (await session.app.store()).load(session.id))
    try:
        with path.open("x", encoding="utf-8", errors="replace") as file:
            file.write(text)
    except OSError as error:
        raise DropstoneError(f"Cannot export to {path}: {error.strerror}. Name another file.") from error
    return Reply(f"Exported to {path}")
