"""What the `read` tool would be allowed to show, for other tools that quote files."""

from collections.abc import Sequence
from pathlib import Path

from dropstone import Access, Action, ToolInput, judge


async def as_read(call: ToolInput, path: Path, files: Sequence[Path] = ()) -> ToolInput:
    """The `read` call that would show `path`, or these files in it."""
    spec = (await call.session.tools()).get("read", call.spec)
    return ToolInput(call.session, "read", call.call_id, spec, {"filePath": str(path)}, Access(reads=files or [path]))


async def judge_reading(call: ToolInput, path: Path) -> tuple[Action, list[str]]:
    """What the rules would say if the model asked to read a file, and which plugins would say it."""
    try:
        return await judge(await as_read(call, path))
    except PermissionError:
        return "deny", []
