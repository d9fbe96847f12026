"""Tool calls that the user makes: `!command`, `@path`, `/skill`."""

import json
import os

from dropstone import Json, Logged, Session, ToolCall, ToolResult, call_tool

USER_CALL = "user-"  # how the id of such a call starts


async def user_call(session: Session, tool: str, args: Json) -> ToolResult:
    """UIs show it like any call. The model made none, so the caller logs the output as a notice."""
    call = ToolCall(USER_CALL + os.urandom(4).hex(), tool, json.dumps(args))
    result = await call_tool(session, call, from_user=True)
    await session.emit(Logged(result))
    return result
