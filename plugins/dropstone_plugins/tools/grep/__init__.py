"""The `grep` tool."""

from typing import Annotated

from dropstone import Access, Tool, ToolInput, ToolResult, hookimpl


async def grep(
    call: ToolInput, pattern: str, path: str = ".", include: Annotated[str, "Glob, such as *.{ts,tsx}"] = "*"
) -> ToolResult:
    """Search file contents with a ripgrep regex. Skips ignored files."""
    from dropstone_plugins.tools.grep.searching import search

    return await search(call, pattern, path, include)


def _access(call: ToolInput) -> Access:
    return Access(reads=[call.path(call.args.get("path", "."))], subject=call.args["pattern"])


@hookimpl
def register_tools() -> list[Tool]:
    return [Tool(grep, access=_access, read_only=True, default="allow", parallel=True)]
