"""What the model reads of a skill: a line in the prompt, then the whole of it."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from dropstone import Command, DropstoneError, Notice, Reply, Session
from dropstone_plugins.bridges.shared.placeholders import with_arguments
from dropstone_plugins.bridges.shared.unapplied import warn_of_unapplied
from dropstone_plugins.bridges.skill.finding import Skill
from dropstone_plugins.common.folders import OpenFolders
from dropstone_plugins.common.user_calls import user_call

DESCRIPTION_LIMIT = 1024
FILES_LIMIT = 100
CLUTTER = ("node_modules", "__pycache__")


def listing(skills: Iterable[Skill]) -> dict[str, str]:
    lines = sorted(f"- {it.name}: {it.description[:DESCRIPTION_LIMIT]}" for it in skills if it.for_model)
    heading = "Skills. When one fits the task, load it with the skill tool before you start:"
    return {"skills": "\n".join([heading, *lines])} if lines else {}


async def load(session: Session, skill: Skill) -> str:
    folder = skill.path.parent.resolve()
    session.root.state(OpenFolders).add(folder)
    await warn_of_unapplied(session, skill.path, skill.document, ["model", "agent"])  # A skill needs no trust.
    files = list(islice((name for name in _files(folder) if name != skill.path.name), FILES_LIMIT + 1))
    if len(files) > FILES_LIMIT:
        files[-1] = "(and more)"
    body = skill.document.body.replace("${CLAUDE_SKILL_DIR}", str(folder))
    parts = [body or skill.description, f"The skill's paths are relative to {folder}"]
    return "\n\n".join([*parts, "Its files:\n" + "\n".join(files)] if files else parts)


def as_command(skill: Skill) -> Command:
    return Command(skill.name, skill.description, partial(_invoke, skill.name), skill.hint)


async def _invoke(name: str, session: Session, arguments: str) -> Reply:
    """The body goes in a notice. In the prompt it would pass for the user's words, and its `@.env` for theirs."""
    result = await user_call(session, "skill", {"name": name})
    if result.error:
        raise DropstoneError(f"/{name} did not run. {result.output}")
    loaded = f"The user loaded the {name} skill:\n{with_arguments(result.output, arguments)}"
    await session.append(Notice(loaded, topic="skill"))  # With a topic, it outlives compaction as its prompt does.
    return Reply(prompt=f"Follow the {name} skill. {arguments}".strip())


def _files(folder: Path) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(it for it in folders if not it.startswith(".") and it not in CLUTTER)
        yield from (os.path.relpath(f"{parent}/{it}", folder) for it in sorted(names) if not it.startswith("."))
