"""The `glob` tool."""

import re
from pathlib import Path

from dropstone import Access, Tool, ToolInput, ToolResult, hookimpl


async def glob(call: ToolInput, pattern: str, path: str = ".") -> ToolResult:
    """Find files by a pattern such as src/**/*.ts, newest first. Skips ignored files."""
    from dropstone_plugins.tools.glob.finding import find_files

    return await find_files(call, *_target(call))


def _target(call: ToolInput) -> tuple[Path, str]:
    """The folder to walk and the pattern within it. One that starts outside `path` names its own folder."""
    folder, pattern = call.path(call.args.get("path", ".")), call.args["pattern"]
    if outside := re.fullmatch(r"(?=/|~/|\.\./)([^*?[{]*/)(.*)", pattern):
        return call.path(outside[1]) if pattern[0] == "~" else folder / outside[1], f"./{outside[2]}"
    return folder, pattern


def _access(call: ToolInput) -> Access:
    return Access(reads=[_target(call)[0]], subject=call.args["pattern"])


@hookimpl
def register_tools() -> list[Tool]:
    return [Tool(glob, access=_access, read_only=True, default="allow", parallel=True)]
