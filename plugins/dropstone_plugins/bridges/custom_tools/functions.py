"""Tools from `tools/*.py`: every public function that a file defines, and every `Tool` that it holds."""

import inspect
import traceback
from contextlib import suppress
from pathlib import Path
from types import ModuleType

import anyio.to_thread

from dropstone import Alert, Session, Tool, ToolError, describe, import_file
from dropstone_plugins.bridges.shared.access import access_by_arguments
from dropstone_plugins.bridges.shared.schemas import repair_schema
from dropstone_plugins.common.tool_names import NAME_RULE, is_legal_name


class FunctionTools:
    """Made when trust is checked. Each file runs once, at the first prompt, unless it has changed since then."""

    def __init__(self, folders: list[Path]) -> None:
        self._sources = {path: _source(path) for folder in folders for path in sorted(folder.glob("[!_.]*.py"))}
        self._tools: list[Tool] | None = None

    async def load(self, session: Session) -> list[Tool]:
        if self._tools is None:
            self._tools, failures = await anyio.to_thread.run_sync(_load_all, self._sources, abandon_on_cancel=True)
            for failure in failures:
                await session.emit(Alert(failure))
        return self._tools


def _source(path: Path) -> bytes | None:
    with suppress(OSError):  # Running it names the cause.
        return path.read_bytes() if path.is_file() else None
    return None


def _load_all(sources: dict[Path, bytes | None]) -> tuple[list[Tool], list[str]]:
    tools, failures = [], []
    for path, source in sources.items():
        try:
            if _source(path) != source:
                raise ToolError("It has changed since Dropstone started. Restart to load it.")
            tools += [_checked(tool) for tool in _tools_of(import_file(path))]
        except (Exception, SystemExit) as error:
            failures.append(f"The tools of {path} are not loaded. {_line(error, path)}{describe(error)}")
    return tools, failures


def _tools_of(module: ModuleType) -> list[Tool]:
    public = {name: it for name, it in vars(module).items() if not name.startswith("_")}
    declared = [it for it in public.values() if isinstance(it, Tool)]
    in_use = [part for tool in declared for part in (tool.function, tool.access, tool.parallel)]
    return declared + [
        Tool(it, name, access=access_by_arguments)
        for name, it in public.items()
        if inspect.isfunction(inspect.unwrap(it)) and it.__module__ == module.__name__ and it not in in_use
    ]


def _checked(tool: Tool) -> Tool:
    """A fault that would otherwise show only in a request, and fail all of it."""
    if not is_legal_name(tool.name):
        raise ToolError(f"{tool.name}: {NAME_RULE}")
    for it in inspect.signature(tool.function).parameters.values() if tool.parameters is None else ():
        if it.kind not in (it.POSITIONAL_OR_KEYWORD, it.KEYWORD_ONLY):
            raise ToolError(f"{tool.name}: {it} cannot be passed by name. If this is a helper, call it _{tool.name}.")
    try:
        tool.schema = repair_schema(tool.schema)
    except Exception as error:
        cause = describe(error).partition("\n")[0].partition(". ")[0]
        raise ToolError(f"{tool.name}: {cause}. If this is a helper, call it _{tool.name}.") from error
    return tool


def _line(error: BaseException, path: Path) -> str:
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
    return f"Line {lines[-1]}: " if lines else ""
