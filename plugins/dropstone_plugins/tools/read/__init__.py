"""The `read` tool."""

from typing import Annotated

from dropstone import Access, Tool, ToolInput, ToolResult, hookimpl


async def read(
    call: ToolInput, filePath: str, offset: Annotated[int, "First line, from 1"] = 1, limit: int | None = None
) -> ToolResult:
    """Read a file as numbered lines (up to `limit`), list a folder, or view an image."""
    from dropstone_plugins.tools.read.reading import read_path

    return await read_path(call, filePath, offset, limit)


def _access(call: ToolInput) -> Access:
    return Access(reads=[call.path(call.args["filePath"])])


@hookimpl
def register_tools() -> list[Tool]:
    return [Tool(read, access=_access, read_only=True, default="allow", parallel=True)]
