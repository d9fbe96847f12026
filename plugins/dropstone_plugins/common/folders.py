"""Dropstone's own folders."""

from pathlib import Path

from dropstone import App, Session


def private_folder(app: App, *parts: str) -> Path:
    """A folder under the data directory, which only its owner can enter."""
    app.data_dir.parent.mkdir(parents=True, exist_ok=True)
    folder = app.data_dir
    for part in ("", *parts):
        folder /= part
        folder.mkdir(mode=0o700, exist_ok=True)
    if app.data_dir.stat().st_mode & 0o077:
        app.data_dir.chmod(0o700)
    return folder


def session_folder(session: Session, *parts: str) -> Path:
    """For files that belong to a session and its subagents. Deleting the session deletes them."""
    return private_folder(session.app, "sessions", session.root.id, *parts)


def key_store(app: App) -> Path:
    """The folder of providers' keys and servers' tokens. The `secrets` guard and the sandbox cover it."""
    return app.data_dir / "keys"


class OpenFolders(set[Path]):
    """Resolved folders outside the project that the model may read unasked, such as a skill's.

    Add to `session.root.state(OpenFolders)`.
    """
