"""What the model last saw of each file. It is kept in the session's log, so it survives a resume."""

import hashlib
import os
from pathlib import Path

from dropstone import Record, Session

HASHED_BYTES = 8 << 20


def fingerprint(path: Path) -> str:
    """Differs when a file's content does. For a large file, when its size or time does."""
    status = path.stat()
    if status.st_size > HASHED_BYTES:
        return f"{status.st_size}@{status.st_mtime_ns}"
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]


def last_seen(session: Session, path: Path) -> str | None:
    seen: str | None = session.history.records.get(_key(path))
    return seen


def changed_unseen(session: Session, path: Path) -> bool:
    """Whether the model saw the file once, and it now holds something else."""
    seen = last_seen(session, path)
    return seen is not None and path.is_file() and fingerprint(path) != seen


async def remember(session: Session, path: Path, seen: str) -> None:
    if last_seen(session, path) != seen:
        await session.append(Record(_key(path), seen))


def _key(path: Path) -> str:
    return f"seen:{os.path.realpath(path)}"
