"""Paths as the model sees them."""

import os
from pathlib import Path

from dropstone import ToolError


def shown(path: Path | str, cwd: Path) -> str:
    """Relative to the working directory if it lies inside, and valid Unicode whatever the name's bytes."""
    return os.fsencode(str(path).removeprefix(f"{cwd}/")).decode(errors="replace")


def missing(path: Path, name: str) -> ToolError:
    """The error for a path that is not there, with the nearest names that are."""
    from difflib import get_close_matches
    from unicodedata import normalize

    if os.path.islink(path):
        return ToolError(f"{name} is a broken link to {shown(os.readlink(path), path.parent)}.")
    near = get_close_matches(path.name, os.listdir(path.parent)[:5000], 3, 0.7) if os.path.isdir(path.parent) else []
    # Such as the narrow space in the name of a Mac's screenshot, which the model would mistype again.
    near = [ascii(it) if normalize("NFKC", it) == normalize("NFKC", path.name) else it for it in near]
    hint = f" Similar names in its folder: {', '.join(shown(it, path) for it in near)}." if near else ""
    return ToolError(f"{name} does not exist.{hint}")
