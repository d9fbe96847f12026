"""Run one shell command."""

import errno
from pathlib import Path

import anyio

from dropstone import ToolError, ToolInput, ToolResult
from dropstone_plugins.common.output import Output, Progress
from dropstone_plugins.common.processes import Child, prepare_process
from dropstone_plugins.tools.bash.jobs import start_job

DEFAULT_TIMEOUT_MS = 120_000
STRAGGLER_SECONDS = 0.2  # for what ends just after the shell, as `>(tee log)` and the sandbox do
UNATTENDED = {
    **dict.fromkeys(("PAGER", "GIT_PAGER", "GH_PAGER", "MANPAGER"), "cat"),
    **dict.fromkeys(("EDITOR", "VISUAL", "GIT_EDITOR", "GIT_SEQUENCE_EDITOR"), "true"),
    "GIT_TERMINAL_PROMPT": "0",
    "TERM": "dumb",
}


async def run_command(call: ToolInput, command: str, folder: Path, timeout: int | None, background: bool) -> ToolResult:
    if timeout is not None and timeout < 0:
        raise ToolError("timeout must be a positive number of milliseconds.")
    child = await _start(call, command, folder)
    if not background:
        return await _foreground(call, child, timeout or DEFAULT_TIMEOUT_MS)
    number = await start_job(call.session, child, timeout / 1000 if timeout else None)
    return ToolResult(f"Started job {number}. Read or stop it with bash_job.", display={"summary": f"job {number}"})


async def _start(call: ToolInput, command: str, folder: Path) -> Child:
    if not folder.is_dir():
        raise ToolError(f"workdir {folder} is not a folder.")
    process = await prepare_process(call.session, ["bash", "-c", command], folder, UNATTENDED, call=call)
    try:
        return Child(process)
    except OSError as error:
        remedy = " Write it to a script and run that." if error.errno == errno.E2BIG else ""
        raise ToolError(f"Cannot start {process.argv[0]}: {error.strerror}.{remedy}") from error


async def _foreground(call: ToolInput, child: Child, timeout: int) -> ToolResult:
    output, progress = Output(), Progress(call)
    code, job = None, None

    async def receive(data: bytes) -> None:
        output.add(data)
        await progress.add(data)

    try:
        with anyio.move_on_after(timeout / 1000):
            code = await child.pump(receive, progress.flush)
        if code is not None and child.has_survivors():
            with anyio.move_on_after(STRAGGLER_SECONDS):
                await child.linger(receive)
        await progress.flush()
        if code is not None and child.has_survivors():
            job = await start_job(call.session, child)
    finally:
        if job is None:
            output.add(await child.stop())
    lines = [output.take(final=True).removesuffix("\n")] if output else []
    if job:
        lines.append(f"What it left running is job {job} for bash_job.")
    if code is None:
        lines.append(f"Timed out after {timeout} ms and was stopped. Pass a longer timeout, or use background.")
        return ToolResult("\n".join(lines), error=True, display={"summary": "timed out"})
    return ToolResult("\n".join([*lines, f"Exit code: {code}"]), error=code != 0, display={"exit_code": code})
