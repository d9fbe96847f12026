"""The `apply_patch` tool."""

from dropstone import Access, Tool, ToolInput, ToolResult, hookimpl

DESCRIPTION = """Change several files, all or none. Paths start at the project root. Takes a unified diff, or:
*** Begin Patch
*** Add File: a
+line
*** Update File: b
*** Move to: c (optional)
@@ an earlier line (optional)
 context
-old
+new
*** Delete File: d
*** End Patch"""


async def apply_patch(call: ToolInput, patchText: str) -> ToolResult:
    from dropstone_plugins.common.reading import judge_reading
    from dropstone_plugins.tools.apply_patch.planning import plan
    from dropstone_plugins.tools.shared.changes import carry_out

    for source in call.access.reads:
        if (await judge_reading(call, source))[0] == "deny":
            raise PermissionError(f"Reading {source} is denied, and a move would make it readable.")
    return await carry_out(call, plan)


def _access(call: ToolInput) -> Access:
    from dropstone_plugins.tools.apply_patch.planning import access

    return access(call)


@hookimpl(tryfirst=True)
async def permission_approve(input: ToolInput) -> None:
    if input.spec and input.spec.function is apply_patch:
        from dropstone_plugins.tools.apply_patch.planning import plan
        from dropstone_plugins.tools.shared.changes import rehearse

        await rehearse(input, plan)


@hookimpl
def register_tools() -> list[Tool]:
    return [Tool(apply_patch, description=DESCRIPTION, access=_access)]
