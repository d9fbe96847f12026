"""Sessions in SQLite, shared by every running Dropstone."""

import os
import sqlite3
from collections.abc import Callable, Sequence
from typing import TypeVar

import anyio
import anyio.lowlevel

from dropstone import App, DropstoneError, Entry, SessionInfo, decode_entry, encode_entry
from dropstone_plugins.common.folders import private_folder

T = TypeVar("T")
FORMAT_VERSION = 1
LOCK_PATIENCE_SECONDS = 60
LOAD_BATCH = 500
NO_ROOM = "Free some space, check its permissions, or set XDG_DATA_HOME to another folder."
DAMAGED = "Move it away to start a new one; `sqlite3 FILE .recover` can rescue what it holds."
REMEDIES = {
    sqlite3.SQLITE_BUSY: "Close the program that holds it.",
    sqlite3.SQLITE_CORRUPT: DAMAGED,
    sqlite3.SQLITE_NOTADB: DAMAGED,
}
# Text that comes from the user or the file system is kept as bytes: it may not be valid Unicode.
SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS sessions (
    id TEXT PRIMARY KEY, directory BLOB NOT NULL, title BLOB NOT NULL,
    created REAL NOT NULL, updated REAL NOT NULL, parent TEXT
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS entries (position INTEGER PRIMARY KEY, session TEXT NOT NULL, body TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS entries_by_session ON entries (session);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class SqliteStore:
    """A commit takes microseconds, less than a hop to a thread, so only waiting for a lock is asynchronous."""

    def __init__(self, app: App) -> None:
        self._app, self._path = app, app.data_dir / "sessions.db"
        self._connection: sqlite3.Connection | None = None

    async def append(self, info: SessionInfo, entries: Sequence[Entry]) -> None:
        title = info.title.encode(errors="replace")
        row = (info.id, os.fsencode(info.directory), title, info.created, info.updated, info.parent)
        bodies = [(info.id, encode_entry(entry)) for entry in entries]

        def write(database: sqlite3.Connection) -> None:
            database.execute("INSERT OR REPLACE INTO sessions VALUES (?, ?, ?, ?, ?, ?)", row)
            database.executemany("INSERT INTO entries (session, body) VALUES (?, ?)", bodies)

        await self._transact(write)

    async def load(self, session_id: str) -> list[Entry]:
        query = "SELECT body FROM entries WHERE session = ? ORDER BY position"
        rows = await self._transact(lambda database: database.execute(query, [session_id]).fetchall())
        entries = []
        for number, (body,) in enumerate(rows, 1):
            try:
                entries.append(decode_entry(body))
            except ValueError:
                self._app.warnings.append(f"Entry {number} of session {session_id} is damaged and was skipped.")
            if number % LOAD_BATCH == 0:
                await anyio.lowlevel.checkpoint()
        return entries

    async def sessions(self) -> list[SessionInfo]:
        query = "SELECT * FROM sessions ORDER BY updated DESC"
        rows = await self._transact(lambda database: database.execute(query).fetchall())
        return [SessionInfo(id, os.fsdecode(folder), title.decode(), *rest) for id, folder, title, *rest in rows]

    async def delete(self, session_id: str) -> None:
        def remove(database: sqlite3.Connection) -> None:
            database.execute("PRAGMA secure_delete = ON")
            database.execute("DELETE FROM entries WHERE session = ?", [session_id])
            database.execute("DELETE FROM sessions WHERE id = ?", [session_id])

        await self._transact(remove)

    async def aclose(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    async def _transact(self, work: Callable[[sqlite3.Connection], T]) -> T:
        deadline = anyio.current_time() + LOCK_PATIENCE_SECONDS
        while True:
            try:
                self._connection = self._connection or self._connect()
                with self._connection:
                    return work(self._connection)
            except (sqlite3.Error, OSError) as error:
                code = getattr(error, "sqlite_errorcode", 0) & 0xFF
                if code != sqlite3.SQLITE_BUSY or anyio.current_time() > deadline:
                    remedy = REMEDIES.get(code, NO_ROOM)
                    raise DropstoneError(f"Cannot use the session store {self._path}: {error}. {remedy}") from error
            await anyio.sleep(0.002)

    def _connect(self) -> sqlite3.Connection:
        private_folder(self._app)
        if not self._path.exists():  # Opening it otherwise would drop this process's locks on it.
            self._path.touch(0o600)
        database = sqlite3.connect(self._path, timeout=0, isolation_level="IMMEDIATE")
        try:
            version = database.execute("PRAGMA user_version").fetchone()[0]
            if version > FORMAT_VERSION:
                raise DropstoneError(f"{self._path} has format {version}, from a newer Dropstone. Upgrade this one.")
            database.execute("PRAGMA synchronous = NORMAL")
            if version == 0:
                database.execute("PRAGMA journal_mode = WAL")
                database.executescript(SCHEMA)
        except BaseException:
            database.close()
            raise
        return database
