"""Fit a result into what the model may be sent, so that the tool itself can say how to get the rest."""

from collections.abc import Iterable

from dropstone import ConfigError, Session
from dropstone_plugins.common.tokens import RESULT_BYTES, RESULT_LINES, result_budget

PAGE_LINES = RESULT_LINES - 1  # One more is for the note.
NOTE_BYTES = 300


async def page_bytes(session: Session) -> int:
    try:
        return result_budget(await session.model()) - NOTE_BYTES
    except ConfigError:  # `@file` works before a model is chosen.
        return RESULT_BYTES - NOTE_BYTES


def fitting(rows: Iterable[str], room: int, most: int = PAGE_LINES) -> list[str]:
    """The first rows that fit in `room` bytes, one to a line."""
    page: list[str] = []
    for row in rows:
        room -= len(row.encode()) + 1
        if room < 0 or len(page) == min(most, PAGE_LINES):
            break
        page.append(row)
    return page


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
