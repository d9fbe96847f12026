"""Fields of skills and commands that Dropstone does not apply."""

from pathlib import Path

from dropstone import Alert, Session
from dropstone_plugins.common.front_matter import Document

UNAPPLIED = ("model", "hooks", "disallowed-tools", "context", "subtask")


async def warn_of_unapplied(session: Session, path: Path, document: Document) -> None:
    """Fields with which other programs change how a prompt runs."""
    fields = [key for key in UNAPPLIED if key in document]
    if document.text("agent") not in ("", session.agent.name):
        fields.append("agent")
    if fields:
        await session.emit(Alert(f"{path}: not applied: {', '.join(fields)}. It runs with the session's settings."))
