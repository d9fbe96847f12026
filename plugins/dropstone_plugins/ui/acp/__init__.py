"""`dropstone acp`: serve an editor over the Agent Client Protocol."""

from dropstone import hookimpl


@hookimpl
def register_subcommands() -> dict[str, str]:
    return {"acp": "dropstone_plugins.ui.acp.command:acp"}
