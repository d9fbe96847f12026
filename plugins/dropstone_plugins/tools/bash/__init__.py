"""The `bash` tool, and `bash_job` for what it leaves running."""

from typing import Annotated

from dropstone import Access, Session, Tool, ToolInput, ToolResult, hookimpl
from dropstone_plugins.common.sandboxing import wants_sandbox

Timeout = Annotated[int | None, "ms, default 120000"]
Background = Annotated[bool, "For servers: returns a job id at once"]


async def bash(
    call: ToolInput,
    command: str,
    description: str = "",
    timeout: Timeout = None,
    workdir: str = ".",
    background: Background = False,
) -> ToolResult:
    """Run a command in a new bash shell, with no stdin or terminal. Prefer the file tools to read, search and edit."""
    from dropstone_plugins.tools.bash.commands import run_command

    return await run_command(call, command, call.path(workdir), timeout, background)


async def sandboxed_bash(
    call: ToolInput,
    command: str,
    description: str = "",
    timeout: Timeout = None,
    workdir: str = ".",
    background: Background = False,
    unsandboxed: Annotated[bool, "Ask to run outside the sandbox"] = False,
) -> ToolResult:
    """Run a command in a new bash shell, with no stdin. Sandboxed: no network, writes only in the project."""
    return await bash(call, command, description, timeout, workdir, background)


async def bash_job(call: ToolInput, id: int, wait: int = 1000, stop: bool = False) -> ToolResult:
    """Get a background job's new output, waiting up to `wait` ms for some, or stop it."""
    from dropstone_plugins.tools.bash.jobs import Jobs

    job = call.session.root.state(Jobs).find(id)
    await (job.stop() if stop else job.wait_for_news(wait / 1000))
    return job.report()


def _command_access(call: ToolInput) -> Access:
    workdir = call.path(call.args.get("workdir", "."))
    return Access(command=call.args["command"], workdir=workdir, unconfined=call.args.get("unsandboxed", False))


def _job_access(call: ToolInput) -> Access:
    return Access(subject=f"{'stop' if call.args.get('stop') else 'read'} {call.args['id']}")


@hookimpl
def register_tools(session: Session) -> list[Tool]:
    sandboxed = wants_sandbox(session.app)
    return [
        Tool(sandboxed_bash if sandboxed else bash, "bash", access=_command_access),
        Tool(bash_job, access=_job_access, default="allow"),
    ]
