"""A language server reads what it likes. The model sees only what the `read` tool would show it."""

from pathlib import Path

from dropstone import Access, Action, ToolInput, judge


async def read_verdict(call: ToolInput, path: Path) -> Action:
    return (await _judge(await _as_read(call, path)))[0]


async def require_read(call: ToolInput, path: Path) -> bool:
    """Whether a file may be shown, asking the user if `read` would."""
    read = await _as_read(call, path)
    action, plugins = await _judge(read)
    if action != "ask":
        return action == "allow"
    return await call.session.app.hooks.first("permission_approve", input=read, asked_by=plugins) is True


async def _as_read(call: ToolInput, path: Path) -> ToolInput:
    spec = (await call.session.tools()).get("read") or (await call.session.tools()).get("lsp")
    return ToolInput(call.session, "read", call.call_id, spec, {"filePath": str(path)}, Access(reads=[path]))


async def _judge(call: ToolInput) -> tuple[Action, list[str]]:
    try:
        return await judge(call)
    except PermissionError:
        return "deny", []
