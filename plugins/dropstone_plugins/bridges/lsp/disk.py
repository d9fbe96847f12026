"""What changed on disk since a server last heard. Few servers watch files themselves, and none without a delay."""

import os
from contextlib import suppress
from pathlib import Path

from dropstone_plugins.bridges.lsp.settings import LanguageServer
from dropstone_plugins.common.walking import walk

CREATED, CHANGED, DELETED = 1, 2, 3
# A change to a manifest, or to the packages that are installed, can alter the meaning of every source file.
MANIFESTS = frozenset(
    {"pyproject.toml", "pyrightconfig.json", "package.json", "tsconfig.json", "jsconfig.json"}
    | {"go.mod", "go.work", "Cargo.toml", "compile_commands.json", "compile_flags.txt"}
)
GROUNDWORK = MANIFESTS | {"site-packages", "node_modules"}

Stamps = dict[str, tuple[int, int, int]]


def scan(root: Path | None, settings: LanguageServer) -> Stamps:
    """The state of a server's files that are not ignored, and of the groundwork."""
    if root is None:
        return {}
    endings = (*settings["extensions"], *(f"/{name}" for name in MANIFESTS))
    found = [path for path in walk(root, root) if str(path).endswith(endings)]
    environments = {root / ".venv", root / "venv", root / os.environ.get("VIRTUAL_ENV", "venv")}
    found += [folder for it in environments for folder in it.glob("lib/*/site-packages")]
    found += [root / "node_modules", root / "compile_commands.json"]  # usually ignored
    stamps = {}
    for name in map(str, found):
        with suppress(OSError):
            status = os.stat(name)
            stamps[name] = (status.st_ctime_ns, status.st_size, status.st_ino)
    return stamps


def changes(before: Stamps, after: Stamps) -> dict[Path, int]:
    changed = {name: CHANGED if name in before else CREATED for name, it in after.items() if before.get(name) != it}
    return {Path(name): kind for name, kind in (changed | dict.fromkeys(before.keys() - after.keys(), DELETED)).items()}
