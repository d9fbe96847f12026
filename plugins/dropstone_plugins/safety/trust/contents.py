"""What a project asks the user to trust, and its fingerprint."""

import json
import os
import re
from collections.abc import Iterator
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from dropstone import App, ConfigError, Layer
from dropstone_plugins.safety.shared.protected import EXTENSION_FOLDERS

ENTRY_LIMIT = 5000
SIZE_LIMIT = 100 * 1024 * 1024


class Contents(NamedTuple):
    """What one folder, from the root down to the working directory, would add."""

    folder: Path
    layers: list[Layer]
    extensions: list[Path]

    def fingerprint(self) -> str:
        """Empty if there is nothing. Raises `ConfigError` if it is too much to check at every start."""
        files = [layer.path for layer in self.layers] + self.extensions + self._included()
        if sum(os.path.getsize(file) for file in files if os.path.isfile(file)) > SIZE_LIMIT:
            raise ConfigError(f"The settings and extensions in {self.folder} are over 100 MiB, too large to trust.")
        digests = [(os.path.relpath(file, self.folder), _digest(file)) for file in files]
        # The parsed settings count too: they, not the bytes now on disk, are what would load.
        return sha256(json.dumps([digests, [it.data for it in self.layers]]).encode()).hexdigest() if files else ""

    def _included(self) -> list[Path]:
        """Files in the project that `{file:path}` pulls into the settings."""
        names = [(layer, name) for layer in self.layers for kind, name in expansions(layer) if kind == "file"]
        return [layer.path.parent / name for layer, name in names if not name.startswith(("/", "~"))]


def project_contents(app: App) -> list[Contents]:
    layers = [layer for layer in app.config.layers if layer.scope == "project"]
    return [
        Contents(
            folder, [it for it in layers if it.path.parent in (folder, folder / ".dropstone")], _extensions(folder)
        )
        for folder in app.project_dirs
    ]


def expansions(layer: Layer) -> list[tuple[str, str]]:
    """The kind and the name of each `{env:NAME}` and `{file:path}`."""
    return list(dict.fromkeys(re.findall(r"\{(env|file):([^{}]+)\}", "{}".join(_strings(layer.data)))))


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _extensions(folder: Path) -> list[Path]:
    base = folder / ".dropstone"
    entries = list(islice((it for name in EXTENSION_FOLDERS for it in _walk(base / name)), ENTRY_LIMIT + 1))
    if len(entries) > ENTRY_LIMIT:
        raise ConfigError(f"{base} holds over {ENTRY_LIMIT:,} files, too many to trust.")
    return sorted(entry for entry in entries if not os.path.isdir(entry))


def _walk(folder: Path) -> Iterator[Path]:
    """Through links, as the loaders go. Caches are left out, or running a plugin would make trust lapse."""
    for parent, folders, files in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if name != "__pycache__"]
        yield from (Path(parent, name) for name in (*folders, *files) if name != ".DS_Store")


def _digest(file: Path) -> str:
    """Never opens a pipe or device, or reads more than a file says it has."""
    try:
        if not os.path.isfile(file):
            return ""
        with file.open("rb") as stream:
            return sha256(stream.read(file.stat().st_size)).hexdigest()
    except OSError:
        return ""
