"""The `write` tool."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dropstone import Access, Tool, ToolError, ToolInput, ToolResult, hookimpl

if TYPE_CHECKING:
    from dropstone_plugins.tools.shared.saving import Change


async def write(call: ToolInput, filePath: str, content: str) -> ToolResult:
    """Create or overwrite a whole file."""
    from dropstone_plugins.tools.shared.changes import carry_out
    from dropstone_plugins.tools.shared.seen import changed_unseen, fingerprint, remember

    path = call.path(filePath).resolve()
    if changed_unseen(call.session, path):
        await remember(call.session, path, fingerprint(path))
        raise ToolError(
            f"{filePath} changed on disk since you last read it, so nothing was written. "
            "Read it again and keep those changes; the next write will overwrite it."
        )
    return await carry_out(call, _plan)


def _plan(call: ToolInput) -> list[Change]:
    from dropstone_plugins.tools.shared.changes import load
    from dropstone_plugins.tools.shared.content import rewritten
    from dropstone_plugins.tools.shared.saving import Change

    name, content = call.args["filePath"], call.args["content"].encode()
    if name.endswith("/"):
        raise ToolError(f"{name} names a folder. Give a file's path; its folders are created.")
    path = call.path(name).resolve()
    if not path.exists():
        return [Change(path, None, content)]
    before = load(path, name)
    return [Change(path, before, rewritten(before, content))]


def _access(call: ToolInput) -> Access:
    from dropstone_plugins.tools.shared.changes import preview

    return Access(writes=[call.path(call.args["filePath"])], preview=lambda: preview(call, _plan))


@hookimpl
def register_tools() -> list[Tool]:
    return [Tool(write, access=_access)]
