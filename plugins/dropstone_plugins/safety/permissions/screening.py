"""Keep secrets out of what a command prints. `grep -r KEY .` and `git diff` name none, so no guard has asked."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from dropstone import ToolInput
from dropstone_plugins.common.line_paths import folders_named
from dropstone_plugins.common.reading import judge_reading
from dropstone_plugins.safety.permissions.needs import needs_of
from dropstone_plugins.safety.permissions.paths import Place, Places

NOTE = "[Lines of {} are hidden: reading it needs approval or is denied.]\n"
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
_LABEL = r"([^:\0\n]{1,1000})[:\0]"
_REVISION = r"(?:[^:\s]{1,250}:)?"  # as in `git grep KEY HEAD`
_SIDES = r"(?m)^--- (.+)\n\+\+\+ (.+)\n(?=@@)"
_HUNKS = r"((?:[-+ @\\].*\n?)+)"
_WORD_HUNKS = r"((?:(?!diff --|Exit code: ).*\n)+)"  # Their lines can start with anything.


async def without_secret_matches(call: ToolInput, output: str) -> str:
    """Without the lines that start with the name of a secret, as matches and their context do."""
    revision = _REVISION if re.search(r"\bgit\b[^|;&]* grep\b", call.access.command) else ""
    places, plain = call.session.root.state(Places).of(call.session), _COLOUR.sub("", output)
    labels = {label for start in {"", revision} for label in re.findall(f"(?m)^{start}{_LABEL}", plain)}
    files = ((label, places.locate(path)) for label, path in _paths(labels, _folders(call)) if os.path.isfile(path))
    secrets = [(label, place) for label, place in files if places.is_secret(place)]
    hidden = "|".join(map(re.escape, await _withheld(call, secrets)))
    lines = rf"(?m)^({revision}(?:{hidden}))[-:\0].*\n?(?:\1[-:\0].*\n?)*"
    return re.sub(lines, NOTE.format(r"\1"), plain) if hidden else output


async def without_secret_diffs(call: ToolInput, output: str) -> str:
    """Without the hunks of a secret that git tracks, or once did."""
    places, plain = call.session.root.state(Places).of(call.session), _COLOUR.sub("", output)
    folders = [str(call.session.app.root or call.session.app.cwd), *_folders(call), "/"]
    sides = {side for pair in re.findall(_SIDES, plain) for side in pair}
    files = ((side, places.locate(_compared(side, folders))) for side in sides)
    hidden = await _withheld(call, [(side, place) for side, place in files if places.is_secret(place)])

    def screen(section: re.Match[str]) -> str:
        if hidden.isdisjoint(section.group(1, 2)):
            return section[0]
        return section[0].removesuffix(section[3]) + NOTE.format("this file")

    hunks = _WORD_HUNKS if re.search("--word-diff|--color-words", call.access.command) else _HUNKS
    return re.sub(_SIDES + hunks, screen, plain) if hidden else output


async def _withheld(call: ToolInput, secrets: list[tuple[str, Place]]) -> set[str]:
    """The labels of the secrets that neither a rule nor this call's approval covers."""
    approved = {need.subject.absolute for need in needs_of(call) if need.key == "secrets"} if secrets else set()
    return {
        label
        for label, place in secrets
        if place.real not in approved and (await judge_reading(call, Path(place.written)))[0] != "allow"
    }


def _folders(call: ToolInput) -> list[str]:
    workdir = call.access.workdir or call.session.app.cwd
    return [str(workdir), *folders_named(call.access.command, workdir)]


def _compared(side: str, folders: list[str]) -> str:
    """The file that `a/name` stands for. One that is gone counts as under the first folder."""
    name = side.partition("\t")[0].strip('"').replace("\0", "")
    paths = [os.path.join(folder, it) for it in (re.sub(r"^\w/", "", name), name) for folder in folders]
    return next(filter(os.path.isfile, paths), paths[0])


def _paths(labels: set[str], folders: list[str]) -> Iterator[tuple[str, str]]:
    """What each label may be the path of. Trying all of them in every folder would take minutes."""
    by_first_name = defaultdict(list)
    for label in labels:
        by_first_name[os.path.normpath(label).partition("/")[0]].append(label)
    yield from ((label, label) for label in by_first_name.pop("", ()))
    for folder in folders:
        with suppress(OSError):
            for name in by_first_name.keys() & {"..", *os.listdir(folder)}:
                yield from ((label, os.path.join(folder, label)) for label in by_first_name[name])
