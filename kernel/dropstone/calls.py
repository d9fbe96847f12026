"""The one path that every tool call takes."""

from __future__ import annotations

import json
import time
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING

from dropstone.errors import PluginError, ToolError, describe
from dropstone.events import ToolStarted
from dropstone.messages import Json, ToolCall, ToolResult
from dropstone.tools import Access, Action, Tool, ToolArguments, ToolInput

if TYPE_CHECKING:
    from dropstone.session import Session

STRICTEST_FIRST: tuple[Action, ...] = ("deny", "ask", "allow")


async def call_tool(session: Session, call: ToolCall, from_user: bool = False) -> ToolResult:
    """Run a call and return its result, whatever goes wrong. Logging it is the caller's job.

    A call `from_user` needs no approval, though a deny still holds.
    """
    input = ToolInput(session, call.name, call.id, (await session.tools()).get(call.name), from_user=from_user)
    try:
        result = await _run(input, await _admit(input, call.arguments))
    except (Exception, SystemExit) as error:  # A tool that was a script must not take the program with it.
        if isinstance(error, PluginError):
            await session.report(error)
        refused = isinstance(error, PluginError) or (isinstance(error, PermissionError) and not error.errno)
        result = ToolResult(describe(error), error=True, display={"refused": refused})
    result.call_id, result.tool, result.display = call.id, call.name, {"title": input.title} | result.display
    try:
        for hook in ("tool_execute_after", "tool_result_limit"):
            await session.app.hooks.answers(hook, input=input, output=result)
            if not isinstance(result.output, str):
                raise PluginError(f"A plugin's {hook} set the output of a call to something that is not text.")
    except Exception as error:
        await session.report(error)
        # The error's own text stays out too: a redactor may have quoted the secret.
        return ToolResult("The result is withheld: a plugin failed on it.", True, call_id=call.id, tool=call.name)
    return result


async def judge(input: ToolInput) -> tuple[Action, list[str]]:
    """What `permission_check` says of a call, and which plugins say it. May raise, which denies."""
    app = input.session.app
    if not app.hooks.implementations("permission_check"):
        raise PluginError("No tool runs, because no plugin implements permission_check. Enable `permissions`.")
    answers = await app.hooks.answers("permission_check", input=input)
    for plugin, answer in answers:
        if answer not in STRICTEST_FIRST:
            raise PluginError(f"Plugin {plugin} answered {answer!r} to permission_check: use allow, ask, deny or None.")
    for action in STRICTEST_FIRST:
        if plugins := [plugin for plugin, answer in answers if answer == action]:
            return action, plugins
    return (input.spec.default if input.spec else "deny"), []


async def _admit(input: ToolInput, arguments: str) -> Tool:
    hooks, tool = input.session.app.hooks, input.spec
    if broken := [name for name, plugin in input.session.app.plugins.items() if plugin.error]:
        raise PermissionError(f"No tool runs until the user fixes or disables the plugin {', '.join(broken)}.")
    if tool is None:
        offered = [name for name, it in (await input.session.tools()).items() if not it.hidden]
        raise ToolError(f"There is no tool named {input.tool!r}. The tools are: {', '.join(offered)}.")
    input.args = _parse(arguments)
    rewritten = ToolArguments(input.args)
    await hooks.answers("tool_execute_before", input=input, output=rewritten)
    if not isinstance(rewritten.args, dict):
        raise PluginError("A plugin's tool_execute_before set the arguments to something that is not a dict.")
    input.args = tool.validate(rewritten.args)
    input.access = tool.access(input) if tool.access else Access()
    action, plugins = await judge(input)
    if action == "deny":
        raise PermissionError(f"Denied by {', '.join(plugins) or 'default'}. Do not work around it.")
    settled = action == "allow" or input.from_user
    if not settled and await hooks.first("permission_approve", input=input, asked_by=plugins) is not True:
        raise PermissionError("This call needs approval and did not get it.")
    return tool


async def _run(input: ToolInput, tool: Tool) -> ToolResult:
    async with AsyncExitStack() as held:
        await input.session.app.hooks.hold("tool_execute_around", held, input=input)
        await input.session.emit(ToolStarted(input.call_id, input.tool, input.title, input.args))
        started = time.monotonic()
        result = await tool.run(input)
        result.display["seconds"] = round(time.monotonic() - started, 3)
    return result


def _parse(arguments: str) -> Json:
    try:
        args = json.loads(arguments.strip() or "{}", strict=False)
    except (ValueError, RecursionError) as error:
        raise ToolError(f"The arguments are not valid JSON: {error}") from error
    if not isinstance(args, dict):
        raise ToolError("The arguments must be a JSON object.")
    return args
