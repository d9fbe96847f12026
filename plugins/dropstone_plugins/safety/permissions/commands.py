"""What a shell line needs."""

from collections.abc import Iterator

from dropstone import ToolInput
from dropstone_plugins.safety.permissions.needs import Need
from dropstone_plugins.safety.permissions.paths import Places
from dropstone_plugins.safety.permissions.rules import Subject


def command_needs(call: ToolInput, places: Places) -> Iterator[Need]:
    yield Need((call.tool, "bash"), Subject((), [call.access.command]), "", None, doubt="it is not parsed")
