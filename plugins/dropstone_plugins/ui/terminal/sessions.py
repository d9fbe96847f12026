"""Opening one session after another, and showing where each left off."""

import shlex

import anyio

from dropstone import (
    App,
    AssistantMessage,
    Compaction,
    DropstoneError,
    Entry,
    Options,
    Session,
    ToolResult,
    UserMessage,
)
from dropstone_plugins.ui.shared.input import with_own_commands
from dropstone_plugins.ui.terminal.composer import Composer
from dropstone_plugins.ui.terminal.conversation import Conversation
from dropstone_plugins.ui.terminal.dialogs import Dialogs
from dropstone_plugins.ui.terminal.screen import Screen
from dropstone_plugins.ui.terminal.view import View

REPLAYED_MESSAGES = 30


async def serve_sessions(app: App, screen: Screen, composer: Composer) -> None:
    view = View(screen, composer)
    dialogs = Dialogs(view)
    options: Options | None = app.options
    left = ""  # the session before this one
    with app.hooks.attached(view, "terminal.view"), app.hooks.attached(dialogs, "terminal.dialogs"):
        while options:
            options, left = await _serve(app, options, left, view, dialogs)
            if options and not options.session:
                await view.transcript.note("New session", "bold", "◆")


async def _serve(app: App, options: Options, left: str, view: View, dialogs: Dialogs) -> tuple[Options | None, str]:
    """Returns what to open next, and the session to fall back on. With none, that is a new one."""
    session = None
    try:
        async with app.open_session(options) as session, anyio.create_task_group() as tasks:
            conversation = Conversation(session, view, dialogs, tasks)
            if session.info.updated:
                entries = await (await app.store()).load(session.id)
                for entry in entries:
                    conversation.figures.count(entry)
                verb = "Forked as" if options.fork else "Resumed"
                await view.transcript.note(f"{verb} {session.id}: {session.info.title}", "bold", "◆")
                if options is app.options or not options.fork:  # After /fork, it is all on the screen.
                    await _replay(entries, view)
            await conversation.serve()
        return conversation.next_session, session.id if session.info.updated else ""
    except DropstoneError as error:
        if options is app.options or not options.session:
            raise
        await view.transcript.failure(str(error))
        return options._replace(session=left, fork=False), ""
    finally:
        if session and session.info.updated:
            with anyio.CancelScope(shield=True):
                await view.transcript.note(f"To resume: {_resume_command(session)}")


def _resume_command(session: Session) -> str:
    """With the folder and the limits of this run, which the session does not store."""
    app, words = session.app, ["dropstone"]
    if app.options.directory.parts:
        words.append(str(app.cwd))
    if app.options.sandbox:
        words.append("--sandbox")
    if session.agent.name != "build":
        words += ["--agent", session.agent.name]
    return shlex.join([*words, "--session", session.id])


async def _replay(entries: list[Entry], view: View) -> None:
    shown = UserMessage | AssistantMessage | ToolResult | Compaction
    messages: list[Entry] = [it for it in with_own_commands(entries) if isinstance(it, shown)]
    earlier, recent = messages[:-REPLAYED_MESSAGES], messages[-REPLAYED_MESSAGES:]
    if earlier:
        await view.transcript.note(f"… {len(earlier):,} earlier messages (/export has them all)")
        if not isinstance(recent[0], UserMessage):  # Steps make little sense without the prompt that led to them.
            recent[:0] = [it for it in earlier if isinstance(it, UserMessage)][-1:]
    for message in recent:
        await view.transcript.entry(message)
