"""What changed on disk since a server last heard. Few servers watch files themselves, and none without a delay."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from dropstone_plugins.bridges.lsp.settings import LanguageServer, serves
from dropstone_plugins.common.walking import walk

CREATED, CHANGED, DELETED = 1, 2, 3
# A change to one of these can alter the meaning of every source file.
MANIFESTS = frozenset(
    {"pyproject.toml", "pyrightconfig.json", "package.json", "tsconfig.json", "jsconfig.json"}
    | {"go.mod", "go.work", "Cargo.toml", "compile_commands.json", "compile_flags.txt"}
)

Stamps = dict[str, tuple[int, int, int]]


def scan(root: Path | None, settings: LanguageServer, folders: Iterable[str]) -> Stamps:
    """The state of a server's files that are not ignored, of manifests, and of `folders` themselves."""
    found = walk(root, root) if root else ()
    names = [str(path) for path in found if path.name in MANIFESTS or serves(settings, path.name)]
    stamps = {}
    for name in (*names, *folders):
        with suppress(OSError):
            status = os.stat(name)
            stamps[name] = (status.st_ctime_ns, status.st_size, status.st_ino)
    return stamps


def changes(before: Stamps, after: Stamps) -> dict[Path, int]:
    changed = {name: CHANGED if name in before else CREATED for name, it in after.items() if before.get(name) != it}
    return {Path(name): kind for name, kind in (changed | dict.fromkeys(before.keys() - after.keys(), DELETED)).items()}
