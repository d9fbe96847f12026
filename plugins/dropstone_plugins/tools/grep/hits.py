"""What a search engine finds."""

from pathlib import Path
from typing import NamedTuple, Protocol

from dropstone_plugins.tools.shared.globs import Glob

LONG_LINE = 500
LEAD = 150  # bytes of a long line that are shown before its match


class Hit(NamedTuple):
    path: str
    line: int
    text: str


class Engine(Protocol):
    """A search has two steps, so that no line is taken from a file before the rules have seen its path."""

    async def count(self, target: Path, glob: Glob) -> dict[str, int]:
        """How many lines match in each file that has some. `target` is a folder or one file."""

    async def lines(self, paths: list[str], most: int) -> list[Hit]:
        """The first `most` matching lines of each file."""


def window_start(column: int) -> int:
    return max(column - LEAD, 0)


def excerpt(window: bytes, start: int) -> str:
    """`window` is a line from byte `start` on, with more than LONG_LINE bytes if the line has them."""
    text = window.partition(b"\n")[0].removesuffix(b"\r")
    return "..." * bool(start) + text[:LONG_LINE].decode("utf-8-sig", "replace") + "..." * (len(text) > LONG_LINE)
