"""Find and read `SKILL.md` files."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from dropstone import App
from dropstone_plugins.common.front_matter import Document, DocumentError, read_document
from dropstone_plugins.common.secrets import loads_unasked

DEPTH = 4  # Collections keep their skills in folders by topic.
NAME_LIMIT = 64


class Skill(NamedTuple):
    name: str
    description: str
    hint: str
    for_model: bool
    for_user: bool
    path: Path
    document: Document


def find_skills(app: App, places: Mapping[Path, bool], problems: list[str]) -> dict[str, Skill]:
    """`places` says of each folder whether it is the project's. Of two skills with one name, the later wins."""

    def admit(path: Path) -> bool:
        if path not in places and not os.path.islink(path):  # Its folder was admitted, and resolving is slow.
            return True
        if os.path.exists(path) and loads_unasked(app, path):
            return True
        problems.append(
            f"The skill {path} is not loaded: it is a link that is broken, or leads to a secret or out of the project."
            " Copy it into the project, or link it from your own skills folder."
        )
        return False

    skills: dict[str, Skill] = {}
    for place, in_project in places.items():
        for path in _skill_files(place, admit if in_project else lambda _: True, set()):
            try:
                skill = _read(path)
                if (other := skills.get(skill.name)) and other.path.is_relative_to(place):
                    raise DocumentError(f'{other.path} is also named "{skill.name}". Rename one.')
                skills[skill.name] = skill
            except DocumentError as error:
                problems.append(f"The skill {path} is not loaded: {error}")
    return skills


def _skill_files(folder: Path, admit: Callable[[Path], bool], seen: set[str], depth: int = 0) -> Iterator[Path]:
    if depth > DEPTH or (real := os.path.realpath(folder)) in seen or not admit(folder):
        return
    seen.add(real)
    try:
        names = sorted(os.listdir(folder))
    except OSError:
        yield folder / "SKILL.md"  # Reading it names the cause.
        return
    if depth and (own := [folder / name for name in names if name.lower() == "skill.md"]):
        yield from filter(admit, own[:1])
        return
    for inner in (folder / name for name in names if not name.startswith(".")):
        if os.path.isdir(inner) or not os.path.exists(inner):
            yield from _skill_files(inner, admit, seen, depth + 1)


def _read(path: Path) -> Skill:
    document = read_document(path)
    name = "-".join((document.text("name") or path.parent.name).split())
    if len(name) > NAME_LIMIT or not re.fullmatch(r"[^@/]+", name) or not name.isprintable():
        raise DocumentError(f'its name must be at most {NAME_LIMIT} printable characters, without "/" or "@".')
    if not document.summary():
        raise DocumentError("it is empty. Give it a description and instructions.")
    for_model, for_user = not document.flag("disable-model-invocation"), document.flag("user-invocable", True)
    return Skill(name, document.summary(), document.text("argument-hint"), for_model, for_user, path, document)
