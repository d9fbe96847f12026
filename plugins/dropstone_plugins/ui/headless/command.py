"""Gather the prompt, run it, and give the exit status."""

import os
import stat
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Literal

import anyio
import typer

from dropstone import App, AssistantMessage, ConfigError, DropstoneError, Options, Session, TurnFinished
from dropstone_plugins.common.console import warn
from dropstone_plugins.ui.headless.printers import JsonPrinter, Printer, TextPrinter
from dropstone_plugins.ui.shared import options as flags
from dropstone_plugins.ui.shared.input import attach, find_command

INPUT_LIMIT = 10 * 1024 * 1024
QUIET_SECONDS = 3


async def run(
    ctx: typer.Context,
    words: Annotated[list[str] | None, typer.Argument(metavar="PROMPT", help="Piped input is appended.")] = None,
    resume: flags.Resume = False,
    session: flags.SessionId = "",
    fork: flags.Fork = False,
    model: flags.ModelName = "",
    effort: flags.Effort = None,
    agent: flags.AgentName = "",
    auto: flags.Auto = False,
    sandbox: flags.Sandbox = False,
    trust: flags.Trust = False,
    trace: flags.Trace = False,
    files: Annotated[list[str] | None, typer.Option("--file", "-f", metavar="PATH", help="Attach a file.")] = None,
    max_steps: Annotated[int | None, typer.Option(min=1, help="Fail after this many replies.")] = None,
    format: Annotated[Literal["text", "json"], typer.Option(help="json prints one event a line.")] = "text",
) -> int:
    """Do one task with no interaction. The answer goes to stdout, progress to stderr."""
    app: App = ctx.obj
    typed, piped = " ".join(words or ()).lstrip(" "), await _piped_input()
    if not typed.strip() and not piped.strip():
        raise ConfigError('There is no prompt. Try: dropstone run "explain this project"')
    if trace:
        flags.trace_hooks(app)
    options = Options(Path(), session, resume, fork, model, effort or "", agent, auto, sandbox, trust, max_steps)
    printer = JsonPrinter(sys.stdout) if format == "json" else TextPrinter(sys.stdout)
    with app.hooks.attached(printer, "run"), redirect_stdout(sys.stderr):  # What a plugin prints is not the answer.
        await app.enter(options)
        async with app.open_session() as opened:
            for path in files or ():
                if (await attach(opened, path)).error:
                    raise ConfigError(f"Cannot attach {path}.")
            await _submit(opened, typed, piped, printer)
    return 0


async def _submit(session: Session, prompt: str, piped: str, printer: Printer) -> None:
    """Piped text is data: it never names a command or gives one its arguments."""
    if prompt.startswith("/") and (found := await find_command(session, prompt)):
        command, arguments = found
        reply = await command.run(session, arguments)
        printer.show_reply(session, reply)
        prompt, piped = reply.prompt, piped if reply.prompt else ""
    prompt = "\n\n".join(part for part in (prompt, piped) if part.strip())
    outcome = await session.prompt(prompt) if prompt else TurnFinished("finished")
    if printer.failure:
        raise printer.failure
    if outcome.status != "finished":
        raise outcome.error or DropstoneError("The task was interrupted.")
    last = session.history.messages[-1] if prompt else None
    if isinstance(last, AssistantMessage) and last.stop != "end":  # A script must not take half an answer for one.
        raise DropstoneError("The answer is incomplete.")


async def _piped_input() -> str:
    if sys.stdin is None or sys.stdin.isatty():
        return ""
    mode, data = os.fstat(0).st_mode, bytearray()
    while len(data) <= INPUT_LIMIT:
        if stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode):
            with anyio.move_on_after(None if data else QUIET_SECONDS) as patience:
                await anyio.wait_readable(0)
            if patience.cancelled_caught:
                warn("Waiting for piped input. If there is none, add </dev/null.")
                await anyio.wait_readable(0)
        if not (chunk := os.read(0, 1 << 20)):
            return data.decode("utf-8-sig", errors="replace")
        data += chunk
    raise ConfigError("The piped input is larger than 10 MiB. Save it to a file and name that in the prompt.")
