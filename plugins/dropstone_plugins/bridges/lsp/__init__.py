"""Language servers: the `lsp` tool, and the new errors that follow an edit's result."""

from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Any, Literal

from dropstone import Access, App, Session, Setting, Tool, ToolInput, ToolResult, hookimpl
from dropstone_plugins.bridges.lsp.settings import LSP, find_server, incomplete_entries

Operation = Literal[
    "goToDefinition",
    "findReferences",
    "hover",
    "documentSymbol",
    "workspaceSymbol",
    "goToImplementation",
    "prepareCallHierarchy",
    "incomingCalls",
    "outgoingCalls",
]


class Unreported(dict[Path, str]):
    """Edited files whose new errors the model has yet to hear of, each with the text that it had before."""


async def lsp(
    call: ToolInput, operation: Operation, filePath: str, line: int = 0, character: int = 0, query: str = ""
) -> ToolResult:
    """Ask a language server about the symbol at line and character (from 1). workspaceSymbol takes query."""
    from dropstone_plugins.bridges.lsp.operations import answer

    return await answer(call, operation, call.path(filePath), line, character, query)


def _access(call: ToolInput) -> Access:
    args = call.args
    place = ":".join(str(args[key]) for key in ("filePath", "line", "character") if args.get(key))
    return Access(reads=[call.path(args["filePath"])], subject=f"{args['operation']} {args.get('query') or place}")


@hookimpl
def register_settings() -> list[Setting[Any]]:
    return [LSP]


@hookimpl
def app_start(app: App) -> None:
    app.warnings += incomplete_entries(app)


@hookimpl
def register_tools(session: Session) -> list[Tool]:
    if session.app.config[LSP] is False:
        return []
    return [Tool(lsp, access=_access, read_only=True, default="allow", parallel=True)]


@hookimpl
def tool_execute_around(input: ToolInput) -> AbstractAsyncContextManager[None] | None:
    served = [path for path in input.access.writes if find_server(input.session.app, path)]
    if not served:
        return None
    from dropstone_plugins.bridges.lsp.edits import remembering

    return remembering(input, served, input.session.state(Unreported))


@hookimpl(tryfirst=True)
async def tool_execute_after(input: ToolInput, output: ToolResult) -> None:
    if unreported := input.session.state(Unreported):
        from dropstone_plugins.bridges.lsp.edits import add_new_errors

        await add_new_errors(input, output, unreported)
