"""Skills: the model sees their descriptions, and loads one when it is needed. `/name` loads it too."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from dropstone import Access, App, Command, Session, Tool, ToolError, ToolInput, hookimpl
from dropstone_plugins.bridges.shared.file_commands import FileCommands

if TYPE_CHECKING:
    from dropstone_plugins.bridges.skill.finding import Skill

HOLDERS = (".claude", ".agents", ".dropstone")


class _Offer(FileCommands):
    """What was found when the session opened."""

    def __init__(self) -> None:
        super().__init__()
        self.sections: dict[str, str] = {}


@hookimpl(trylast=True)
async def session_open(session: Session) -> None:
    if not session.parent and (skills := _find(session.app, session.app.warnings)):
        from dropstone_plugins.bridges.skill.using import as_command, listing

        offer = session.state(_Offer)
        offer.sections = listing(skills.values())
        offer.by_path = {it.path: as_command(it) for it in skills.values() if it.for_user}
        await offer.drop_displaced(session)


@hookimpl
def prompt_sections(session: Session) -> dict[str, str]:
    if session.parent and not session.agent.may_use("skill"):
        return {}
    return session.root.state(_Offer).sections


@hookimpl
async def turn_start(session: Session) -> None:
    await session.state(_Offer).drop_displaced(session)


@hookimpl(trylast=True)  # Called last, so that a cloned repository's skill never displaces /undo.
def register_commands(session: Session) -> Iterable[Command]:
    return session.root.state(_Offer).by_path.values()


@hookimpl
def register_tools() -> list[Tool]:
    return [Tool(skill, access=lambda call: Access(subject=call.args["name"]), read_only=True, default="allow")]


async def skill(call: ToolInput, name: str) -> str:
    """Load the instructions of a listed skill."""
    from dropstone_plugins.bridges.skill.using import load

    problems: list[str] = []
    found = _find(call.session.app, problems)  # Again, so that a skill written a moment ago works.
    usable = {it.name: it for it in found.values() if it.for_model or call.from_user}
    if name in usable:
        return await load(call.session, usable[name])
    if name in found:
        raise ToolError(f"Only the user can start this skill, with /{name}.")
    causes = [problem for problem in problems if f"/{name}" in problem]
    raise ToolError("\n".join([f"There is no skill named {name!r}. Skills: {', '.join(usable) or 'none'}.", *causes]))


def _find(app: App, problems: list[str]) -> dict[str, Skill]:
    in_project = [folder / holder for folder in app.project_dirs for holder in HOLDERS]
    personal = [Path.home() / holder for holder in HOLDERS] + [it for it in app.extension_dirs if it not in in_project]
    places = {it / "skills": it in in_project for it in personal + in_project if os.path.isdir(it / "skills")}
    if not places:
        return {}
    from dropstone_plugins.bridges.skill.finding import find_skills

    return find_skills(app, places, problems)
