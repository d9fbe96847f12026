"""The two ways to write rules."""

from collections.abc import Mapping

from dropstone import Action, Setting

Permission = Action | Mapping[str, Action | Mapping[str, Action]]

PERMISSION: Setting[Permission] = Setting(
    "permission",
    Action | dict[str, Action | dict[str, Action]],
    {},
    "allow, ask or deny: for everything, for a tool or guard, or for patterns over its command, path or URL.",
)
SHELL_LISTS: Setting[dict[Action, list[str]]] = Setting(
    "permissions",
    dict[Action, list[str]],
    {},
    "Shell commands to allow, ask about or deny. Each matches itself with any further arguments.",
)
