"""Fields of skills and commands that Dropstone does not apply."""

from pathlib import Path

from dropstone import Alert, Session
from dropstone_plugins.common.front_matter import Document

UNAPPLIED = ("hooks", "disallowed-tools", "context", "subtask")


async def warn_of_unapplied(session: Session, path: Path, document: Document, also: list[str]) -> None:
    """Fields with which other programs change how a prompt runs."""
    if fields := [key for key in (*also, *UNAPPLIED) if key in document]:
        await session.emit(Alert(f"{path}: not applied: {', '.join(fields)}. It runs with the session's settings."))
