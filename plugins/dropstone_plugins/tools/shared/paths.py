"""Paths as the model sees them."""

import os
from collections.abc import Sequence
from pathlib import Path

from dropstone import Access, Action, ToolError, ToolInput, judge


def shown(path: Path | str, cwd: Path) -> str:
    """Relative to the working directory if it lies inside, and valid Unicode whatever the name's bytes."""
    return os.fsencode(str(path).removeprefix(f"{cwd}/")).decode(errors="replace")


def missing(path: Path, name: str) -> ToolError:
    """The error for a path that is not there, with the nearest names that are."""
    from difflib import get_close_matches

    near = get_close_matches(path.name, os.listdir(path.parent)[:5000], 3, 0.7) if os.path.isdir(path.parent) else []
    hint = f" Similar names in its folder: {', '.join(shown(it, path) for it in near)}." if near else ""
    return ToolError(f"{name} does not exist.{hint}")


async def as_read(call: ToolInput, path: Path, files: Sequence[Path]) -> ToolInput:
    """A `read` of `path` that would show these files."""
    spec = (await call.session.tools()).get("read", call.spec)
    return ToolInput(call.session, "read", call.call_id, spec, {"filePath": str(path)}, Access(reads=files))


async def judge_reading(call: ToolInput, path: Path) -> tuple[Action, list[str]]:
    """What the rules would say if the model asked to read a file, and which plugins would say it."""
    try:
        return await judge(await as_read(call, path, [path]))
    except PermissionError:
        return "deny", []
