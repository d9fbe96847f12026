"""Turn `commands/*.md` into slash commands."""

import re
from functools import partial
from pathlib import Path

from dropstone import App, Command, Reply, Session
from dropstone_plugins.bridges.commands import Commands
from dropstone_plugins.bridges.commands.turn import Choice
from dropstone_plugins.bridges.shared.placeholders import with_arguments, words_of
from dropstone_plugins.bridges.shared.unapplied import warn_of_unapplied
from dropstone_plugins.common.front_matter import Document, DocumentError, markdown_files, read_document
from dropstone_plugins.common.model_field import wanted_model


def load_commands(app: App) -> dict[Path, Command]:
    commands = {}
    for name, path in dict(markdown_files(app.extension_dirs, "commands")).items():
        try:
            commands[path] = _command(name, path)
        except DocumentError as error:
            app.warnings.append(f"The command {path} is not loaded: {error}")
    return commands


def _command(name: str, path: Path) -> Command:
    document = read_document(path)
    if not document.body:
        raise DocumentError("it has no prompt. Write one below the front matter.")
    return Command(name, document.summary(), partial(_run, path, document), document.text("argument-hint"))


async def _run(path: Path, document: Document, session: Session, arguments: str) -> Reply:
    prompt = _fill(document.body, arguments) or document.body
    agent, model = document.text("agent"), wanted_model(document)
    await warn_of_unapplied(session, path, document, ["model"] if model is None else [])
    if agent or model:
        session.state(Commands).choice = Choice(prompt, agent, model or "")
    return Reply(prompt=prompt)


def _fill(template: str, arguments: str) -> str:
    """Put arguments in place of `$ARGUMENTS`, or else of `$1` to `$9`. What has no place goes at the end."""
    if "$ARGUMENTS" in template:
        return with_arguments(template, arguments)
    number = re.compile(r"\$\d(?!\.?\d)")
    wanted = set(number.findall(template))
    first = 0 if {"$0", "$1"} <= wanted else 1  # Claude Code counts from 0, and opencode from 1.
    places = {f"${place}": word for place, word in enumerate(words_of(arguments), first)}
    filled = number.sub(lambda it: places.get(it[0], it[0]), template)
    return filled if places.keys() <= wanted else f"{filled}\n\n{arguments}"
