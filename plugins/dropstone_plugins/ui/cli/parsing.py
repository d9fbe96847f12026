"""Parse a command line with typer, building only the subcommand that it names."""

import inspect
import os
import re
import signal
import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any

import importlib_metadata
import typer

from dropstone import App, ConfigError, DropstoneError, Options, describe, locate, sole_cause
from dropstone_plugins.common.console import say
from dropstone_plugins.ui.cli.interactive import start_ui
from dropstone_plugins.ui.cli.streams import forgiving_streams
from dropstone_plugins.ui.shared import options as flags

HELP = ("-h", "--help")


async def run_command_line(app: App, argv: list[str]) -> int:
    wants_help = any(word in HELP for word in argv)
    if app.config_error:
        if not wants_help and argv != ["--version"]:
            raise app.config_error
        app.warnings.append(str(app.config_error))
    with redirect_stdout(sys.stderr):  # Standard output may be about to carry JSON.
        subcommands = await app.hooks.gather("register_subcommands", app.report)
    if argv[0] in subcommands:
        return await _invoke(app, f"dropstone {argv[0]}", subcommands[argv[0]], argv[1:])
    if argv[0].startswith("-") or os.path.isdir(argv[0]):
        return await _invoke(app, "dropstone", dropstone, argv, _overview(subcommands) if wants_help else None)
    raise ConfigError(
        f'"{argv[0]}" is neither a directory nor a command that a plugin offers ({", ".join(sorted(subcommands))}).'
    )


async def _invoke(app: App, name: str, target: Any, words: list[str], epilog: str | None = None) -> int:
    # A sentence that starts with a dash, such as a list in a prompt, is no option. The space tells typer so.
    words = [f" {word}" if re.match(r"(-\w?|--[^=\s]*)\s", word) else word for word in words]
    try:
        with forgiving_streams():
            command = typer.main.get_command(_application(target, epilog))
            status = command.main(words, name, standalone_mode=False, obj=app, help_option_names=HELP)
            return (await status if inspect.isawaitable(status) else status) or 0
    except (Exception, SystemExit) as error:
        return _exit_status(name, sole_cause(error))


def _exit_status(name: str, error: BaseException) -> int:
    """For the ways in which a command ends on purpose. Anything else is raised as a failure to show."""
    match error:
        case typer.Exit():
            return error.exit_code
        case SystemExit(code=int() | None as code):
            return code or 0
        case typer.Abort():
            return 128 + signal.SIGINT
        case BrokenPipeError():  # Its reader, such as `head`, has had enough.
            return 128 + signal.SIGPIPE
        case typer.TyperException():
            raise ConfigError(f"{error.format_message()} See `{name} --help`.") from error
        case DropstoneError():
            raise error
    cause = describe(error) if isinstance(error, OSError) else locate(error)
    raise DropstoneError(f"`{name}` failed: {cause}") from error


async def dropstone(
    ctx: typer.Context,
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="Where to work.", show_default=False)] = Path(),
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
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> int:
    """A coding agent for the terminal. With no command, it starts an interactive session."""
    if version:
        say(f"dropstone {importlib_metadata.version('dropstone')}")
        return 0
    if trace:
        flags.trace_hooks(ctx.obj)
    options = Options(directory, session, resume, fork, model, effort or "", agent, auto, sandbox, trust)
    return await start_ui(ctx.obj, options)


def _application(target: Any, epilog: str | None) -> typer.Typer:
    found = _resolve(target)
    application = found if isinstance(found, typer.Typer) else typer.Typer(add_completion=False)
    if application is not found:
        application.command(epilog=epilog)(found)
    application.rich_markup_mode = None
    return application


def _resolve(target: Any) -> Any:
    return resolve_name(target) if isinstance(target, str) else target


def _overview(subcommands: Mapping[str, Any]) -> str:
    # A line of just \b keeps typer from rewrapping the paragraph.
    return "\b\nCommands:\n" + "\n".join(f"  {name:9} {_summary(it)}" for name, it in sorted(subcommands.items()))


def _summary(target: Any) -> str:
    try:
        found = _resolve(target)
    except Exception as error:
        return f"Cannot be loaded: {describe(error)}"
    text = found.info.help if isinstance(found, typer.Typer) else inspect.getdoc(found)
    return text.partition("\n")[0] if isinstance(text, str) else ""
