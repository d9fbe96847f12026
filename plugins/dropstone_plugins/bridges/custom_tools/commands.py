"""Tools that run a program, with no shell in between."""

import shlex

import anyio

from dropstone import Access, Tool, ToolError, ToolInput, ToolResult
from dropstone_plugins.bridges.custom_tools.arguments import command_line, parameters_schema
from dropstone_plugins.bridges.custom_tools.settings import CommandSettings
from dropstone_plugins.bridges.shared.schemas import repair_schema
from dropstone_plugins.common.output import Output, Progress
from dropstone_plugins.common.processes import prepare_process, running


def command_tool(name: str, settings: CommandSettings) -> Tool:
    def access(call: ToolInput) -> Access:  # Bad arguments fail here, before the user is asked.
        return Access(subject=shlex.join(command_line(settings, call.args)))

    async def run(call: ToolInput) -> ToolResult:
        return await _run(call, settings)

    description = settings.description or f"Run `{shlex.join(settings.command)}`."
    return Tool(run, name, description, access, parameters=repair_schema(parameters_schema(settings)))


async def _run(call: ToolInput, settings: CommandSettings) -> ToolResult:
    words, output, progress, code = command_line(settings, call.args), Output(), Progress(call), None

    async def receive(data: bytes) -> None:
        output.add(data)
        await progress.add(data)

    process = await prepare_process(call.session, words, env=settings.environment, call=call)
    try:
        with anyio.move_on_after(settings.timeout / 1000):
            async with running(process) as child:
                code = await child.pump(receive, progress.flush)
    except OSError as error:
        raise ToolError(f"Cannot start {words[0]}: {error.strerror}.") from error
    await progress.flush()
    printed = output.take(final=True).removesuffix("\n")
    if code is None:
        return ToolResult(f"{printed}\nTimed out after {settings.timeout} ms and was stopped.".lstrip(), True)
    text = f"{printed}\nExit code: {code}".lstrip("\n") if code else printed or "(no output)"
    return ToolResult(text, error=code != 0, display={"exit_code": code})
