"""Rules, guards and approvals: which calls run, which ask and which are refused."""

import re
from contextlib import AbstractAsyncContextManager
from typing import Any

from dropstone import Action, App, ConfigError, Session, Setting, ToolInput, ToolResult, hookimpl
from dropstone_plugins.common.sandboxing import wants_sandbox
from dropstone_plugins.safety.permissions.settings import PERMISSION, SHELL_LISTS

SEARCHERS = r"\b(\w*grep|rg|ag|ack)\b"


@hookimpl
def register_settings() -> list[Setting[Any]]:
    return [PERMISSION, SHELL_LISTS]


@hookimpl
async def app_start(app: App) -> None:
    if wants_sandbox(app) and "sandbox" not in await app.settings():
        raise ConfigError("The sandbox cannot be enforced: its plugin is not loaded. See `dropstone plugins`.")


@hookimpl
def session_open(session: Session) -> None:
    """A wrong rule stops the program now, not at the first call. The kernel checks only the merged, trusted files."""
    if not session.parent:
        session.app.config.each(PERMISSION)
        session.app.config.each(SHELL_LISTS)


@hookimpl
def permission_check(input: ToolInput) -> Action | None:
    from dropstone_plugins.safety.permissions.engine import check

    return check(input)


@hookimpl(trylast=True)
async def permission_approve(input: ToolInput, asked_by: list[str]) -> bool:
    from dropstone_plugins.safety.permissions.approvals import approve

    await approve(input, asked_by)
    return True


@hookimpl
def tool_execute_around(input: ToolInput) -> AbstractAsyncContextManager[None] | None:
    if not input.access.reads:
        return None
    from dropstone_plugins.safety.permissions.grants import Grants

    return input.session.root.state(Grants).running(input)


@hookimpl
async def tool_execute_after(input: ToolInput, output: ToolResult) -> None:
    line = "" if input.from_user else input.access.command
    if re.search(SEARCHERS, line):
        from dropstone_plugins.safety.permissions.screening import without_secret_matches

        output.output = await without_secret_matches(input, output.output)
    if re.search(r"\bgit\b", line) and "+++ " in output.output:
        from dropstone_plugins.safety.permissions.screening import without_secret_diffs

        output.output = await without_secret_diffs(input, output.output)
