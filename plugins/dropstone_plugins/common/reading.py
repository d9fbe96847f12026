"""What the `read` tool would be allowed to show, for other tools that quote files."""

from pathlib import Path

from dropstone import Access, Action, ToolInput, judge


async def as_read(call: ToolInput, *paths: Path) -> ToolInput:
    """The `read` call that would show these files."""
    spec = (await call.session.tools()).get("read", call.spec)
    return ToolInput(call.session, "read", call.call_id, spec, {"filePath": str(paths[0])}, Access(reads=paths))


async def judge_reading(call: ToolInput, path: Path) -> tuple[Action, list[str]]:
    """What the rules would say if the model asked to read a file, and which plugins would say it."""
    try:
        return await judge(await as_read(call, path))
    except PermissionError:
        return "deny", []
