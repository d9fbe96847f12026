"""`dropstone run`: one task with no interaction."""

from dropstone import hookimpl


@hookimpl
def register_subcommands() -> dict[str, str]:
    return {"run": "dropstone_plugins.ui.headless.command:run"}
