"""The `edit` tool."""

from dropstone import Access, Tool, ToolInput, ToolResult, hookimpl


async def edit(call: ToolInput, filePath: str, oldString: str, newString: str, replaceAll: bool = False) -> ToolResult:
    """Replace text in a file. oldString must match exactly (no line numbers), and only once unless replaceAll."""
    from dropstone_plugins.tools.edit.replacing import plan
    from dropstone_plugins.tools.shared.changes import carry_out

    return await carry_out(call, plan)


def _access(call: ToolInput) -> Access:
    from dropstone_plugins.tools.edit.replacing import plan
    from dropstone_plugins.tools.shared.changes import preview

    return Access(writes=[call.path(call.args["filePath"])], preview=lambda: preview(call, plan))


@hookimpl(tryfirst=True)
async def permission_approve(input: ToolInput) -> None:
    if input.spec and input.spec.function is edit:
        from dropstone_plugins.tools.edit.replacing import plan
        from dropstone_plugins.tools.shared.changes import rehearse

        await rehearse(input, plan)


@hookimpl
def register_tools() -> list[Tool]:
    return [Tool(edit, access=_access)]
