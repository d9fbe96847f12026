"""Keep secrets out of what a search command prints. `grep -r KEY .` names no secret, so no guard has asked."""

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
from dropstone_plugins.safety.permissions.paths import Places

NOTE = r"[Lines of \1 are hidden: reading it needs approval or is denied.]\n"
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
_LABEL = re.compile(r"^([^:\0\n]{1,1000})[:\0]", re.M)


async def screened(call: ToolInput, output: str) -> str:
    """Without the lines that start with the name of a secret, as matches and their context do."""
    workdir = call.access.workdir or call.session.app.cwd
    folders = [str(workdir), *folders_named(call.access.command, workdir)]
    places, plain = call.session.root.state(Places).of(call.session), _COLOUR.sub("", output)
    paths = _paths(set(_LABEL.findall(plain)), folders)
    files = ((label, places.locate(path)) for label, path in paths if os.path.isfile(path))
    if not (secrets := [(label, place) for label, place in files if places.is_secret(place)]):
        return output
    approved = {need.subject.absolute for need in needs_of(call) if need.key == "secrets"}
    hidden = {
        re.escape(label)
        for label, place in secrets
        if place.real not in approved and (await judge_reading(call, Path(place.written)))[0] != "allow"
    }
    lines = rf"(?m)^({'|'.join(hidden)})[-:\0].*\n?(?:\1[-:\0].*\n?)*"
    return re.sub(lines, NOTE, plain) if hidden else output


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
