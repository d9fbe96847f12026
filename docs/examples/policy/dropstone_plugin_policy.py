"""A policy: existing migrations are never edited, and publishing always asks."""

from dropstone import Action, ToolInput, hookimpl


@hookimpl
def permission_check(input: ToolInput) -> Action | None:
    # `access` is the same for every tool, so this covers edit, write, apply_patch and other plugins' tools.
    for path in input.access.writes:
        if path.resolve().parent.name == "migrations" and path.exists():
            raise PermissionError(f"{path.name} may already have run. Add a new migration instead.")
    return "ask" if "publish" in input.access.command.split() else None
