"""The `write` tool."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from dropstone import Access, Tool, ToolError, ToolInput, ToolResult, hookimpl

if TYPE_CHECKING:
    from dropstone_plugins.tools.shared.saving import Change


async def write(call: ToolInput, filePath: str, content: str) -> ToolResult:
    """Create or overwrite a whole file."""
    from dropstone_plugins.tools.shared.changes import carry_out

    await _refuse_once_if_changed(call, filePath)
    return await carry_out(call, _plan)


async def _refuse_once_if_changed(call: ToolInput, name: str) -> None:
    from dropstone_plugins.tools.shared.seen import changed_unseen, fingerprint, remember

    path = _target(call, name)
    if changed_unseen(call.session, path):
        await remember(call.session, path, fingerprint(path))
        raise ToolError(
            f"{name} changed on disk since you last read it, so nothing was written. "
            "Read it again and keep those changes; the next write will overwrite it."
        )


def _plan(call: ToolInput) -> list[Change]:
    from dropstone_plugins.tools.shared.changes import load
    from dropstone_plugins.tools.shared.content import rewritten
    from dropstone_plugins.tools.shared.saving import Change

    name, content = call.args["filePath"], call.args["content"].encode()
    if name.endswith("/"):
        raise ToolError(f"{name} names a folder. Give a file's path; its folders are created.")
    path = _target(call, name)
    if not path.exists():
        return [Change(path, None, content)]
    before = load(path, name)
    return [Change(path, before, rewritten(before, content))]


def _target(call: ToolInput, name: str) -> Path:
    return Path(os.path.realpath(call.path(name)))


def _access(call: ToolInput) -> Access:
    from dropstone_plugins.tools.shared.changes import preview

    return Access(writes=[call.path(call.args["filePath"])], preview=lambda: preview(call, _plan))


@hookimpl(tryfirst=True)
async def permission_approve(input: ToolInput) -> None:
    if input.spec and input.spec.function is write:
        from dropstone_plugins.tools.shared.changes import rehearse

        await _refuse_once_if_changed(input, input.args["filePath"])
        await rehearse(input, _plan)


@hookimpl
def register_tools() -> list[Tool]:
    return [Tool(write, access=_access)]
