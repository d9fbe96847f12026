"""`dropstone plugins` and `dropstone schema`: what is loaded, and what it can be set to."""

from dropstone import hookimpl


@hookimpl
def register_subcommands() -> dict[str, str]:
    return {
        "plugins": "dropstone_plugins.ui.inspector.plugins:list_plugins",
        "schema": "dropstone_plugins.ui.inspector.schema:print_schema",
    }
