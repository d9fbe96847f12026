"""Tools that run a program, with no shell in between."""

import shlex

import anyio

from dropstone import Access, Tool, ToolError, ToolInput, ToolResult
from dropstone_plugins.bridges.custom_tools.arguments import command_line, parameters_schema
from dropstone_plugins.bridges.custom_tools.settings import CommandSettings
from dropstone_plugins.bridges.shared.schemas import repair_schema
from dropstone_plugins.common.processes import prepare_process, running

KEPT_BYTES = 1 << 20  # of the start of the output, and as much of the end
PROGRESS_BYTES = 4096


def command_tool(name: str, settings: CommandSettings) -> Tool:
    def access(call: ToolInput) -> Access:  # Bad arguments fail here, before the user is asked.
        return Access(subject=shlex.join(command_line(settings, call.args)))

    async def run(call: ToolInput) -> ToolResult:
        return await _run(call, settings)

    description = settings.description or f"Run `{shlex.join(settings.command)}`."
    return Tool(run, name, description, access, parameters=repair_schema(parameters_schema(settings)))


async def _run(call: ToolInput, settings: CommandSettings) -> ToolResult:
    words, output, code = command_line(settings, call.args), _Output(call), None
    process = await prepare_process(call.session, words, env=settings.environment, call=call)
    try:
        with anyio.move_on_after(settings.timeout / 1000):
            async with running(process) as child:
                code = await child.pump(output.add)
    except OSError as error:
        raise ToolError(f"Cannot start {words[0]}: {error.strerror}.") from error
    if code is None:
        return ToolResult(f"{output.text()}\nTimed out after {settings.timeout} ms and was stopped.".lstrip(), True)
    text = f"{output.text()}\nExit code: {code}".lstrip("\n") if code else output.text() or "(no output)"
    return ToolResult(text, error=code != 0, display={"exit_code": code})


class _Output:
    def __init__(self, call: ToolInput) -> None:
        self._call, self._kept, self._total = call, bytearray(), 0

    async def add(self, data: bytes) -> None:
        self._total += len(data)
        self._kept += data
        del self._kept[KEPT_BYTES:-KEPT_BYTES]
        await self._call.progress(data[-PROGRESS_BYTES:].decode(errors="replace"))

    def text(self) -> str:
        dropped = self._total - len(self._kept)
        gap = f"\n[{dropped:,} bytes were not kept]\n".encode() if dropped else b""
        return (self._kept[:KEPT_BYTES] + gap + self._kept[KEPT_BYTES:]).decode(errors="replace").removesuffix("\n")
