"""Parse a command line with typer, building only the subcommand that it names."""

import inspect
from collections.abc import Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any

import importlib_metadata
import typer

from dropstone import App, ConfigError, Options
from dropstone_plugins.common.console import say
from dropstone_plugins.ui.cli.interactive import start_ui
from dropstone_plugins.ui.shared import options as flags


async def run_command_line(app: App, argv: list[str]) -> int:
    subcommands = await app.hooks.gather("register_subcommands", app.report)
    if argv[0] in subcommands:
        name, words, target, epilog = f"dropstone {argv[0]}", argv[1:], subcommands[argv[0]], None
    elif argv[0].startswith("-") or Path(argv[0]).is_dir():
        name, words, target = "dropstone", argv, dropstone
        epilog = _overview(subcommands) if {"-h", "--help"} & set(argv) else None
    else:
        raise ConfigError(
            f'"{argv[0]}" is neither a directory nor a command that a plugin offers ({", ".join(sorted(subcommands))}).'
        )
    command = typer.main.get_command(_application(target, epilog))
    try:
        status = command.main(words, name, standalone_mode=False, obj=app, help_option_names=["-h", "--help"])
        return (await status if inspect.isawaitable(status) else status) or 0
    except typer.Exit as request:
        return request.exit_code
    except typer.TyperException as error:
        raise ConfigError(f"{error.format_message()} See `{name} --help`.") from error


async def dropstone(
    ctx: typer.Context,
    directory: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to work.", show_default=False)] = Path(),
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
    def summary(found: Any) -> str:
        text = found.info.help if isinstance(found, typer.Typer) else inspect.getdoc(found)
        return text.partition("\n")[0] if isinstance(text, str) else ""

    # A line of just \b keeps typer from rewrapping the paragraph.
    return "\b\nCommands:\n" + "\n".join(
        f"  {name:9} {summary(_resolve(it))}" for name, it in sorted(subcommands.items())
    )
