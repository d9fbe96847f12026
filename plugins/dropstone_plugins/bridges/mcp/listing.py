"""What a server offers, in types that need no SDK."""

from collections.abc import Sequence
from typing import NamedTuple

from dropstone import Json


class ToolListing(NamedTuple):
    """A tool under the server's own name for it, with its schema repaired."""

    name: str
    description: str
    schema: Json


class PromptListing(NamedTuple):
    """`arguments` says of each whether it is required."""

    name: str
    description: str
    arguments: dict[str, bool]


class Listing(NamedTuple):
    """All that a server offers at one moment."""

    tools: Sequence[ToolListing] = ()
    prompts: Sequence[PromptListing] = ()
    has_resources: bool = False
    instructions: str = ""
