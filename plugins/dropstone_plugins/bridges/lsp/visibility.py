"""A language server reads what it likes. The model sees only what the `read` tool would show it."""

from pathlib import Path

from dropstone import Action, ToolInput, describe, judge
from dropstone_plugins.common.reading import as_read, judge_reading


async def read_verdict(call: ToolInput, path: Path) -> Action:
    return (await judge_reading(call, path))[0]


async def require_subject(call: ToolInput, path: Path) -> None:
    """As `require_read`, for the call's own file: if the call had to be approved, the user has just agreed to it."""
    if await read_verdict(call, path) != "ask" or (await judge(call))[0] != "ask":
        await require_read(call, path)


async def require_read(call: ToolInput, path: Path) -> None:
    """Raise PermissionError unless a file may be shown, asking the user if `read` would."""
    action, plugins = await judge_reading(call, path)
    problem = f"The answer would quote {path}, and reading that is not allowed."
    if action == "ask":
        try:
            read = await as_read(call, path)
            if await call.session.app.hooks.first("permission_approve", input=read, asked_by=plugins) is True:
                return
        except PermissionError as error:
            problem += f" {describe(error)}"
    if action != "allow":
        raise PermissionError(problem)
