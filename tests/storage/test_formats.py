"""What a release stored opens, whole, in every later one. The `format_N` folders never change."""

import json
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

FORMAT_1 = Path(__file__).parent / "format_1"
SESSION = "dd4f5f25"


@pytest.fixture
def stored(project):
    """A session of two prompts with a compaction between them. The second one has been undone."""

    def filled(name):
        text = (FORMAT_1 / name).read_text()
        return text.replace("@PROJECT@", str(project.path)).replace("@NOW@", str(time.time()))

    data = project.home / ".local/share/dropstone"
    shutil.copytree(FORMAT_1 / "objects", data / "checkpoints/1/objects")
    project[data / "sessions" / SESSION / "checkpoints/journal"] = filled("journal")
    with closing(sqlite3.connect(data / "sessions.db")) as database:
        database.executescript(filled("sessions.sql"))
    for name, text in {"notes.txt": "one\ndeux\n", "new.txt": "new\n"}.items():
        project[name] = text
        (project.path / name).chmod(0o644)  # As the journal has it, whatever the umask.
    return project


def test_every_entry_of_format_1_is_read(stored):
    done = stored.cli("session", "export", SESSION, "--format", "json")
    entries = json.loads(done.stdout)["entries"]
    assert done.stderr == "" and len(entries) == 23
    kinds = {"AssistantMessage", "Compaction", "Notice", "Record", "ToolResult", "Usage", "UserMessage"}
    assert {it["type"] for it in entries} == kinds
    assert entries[7]["images"][0]["media_type"] == "image/png"


def test_a_session_of_format_1_resumes(stored):
    run = stored.run(resume=True)
    assert (run.session_id, run.outcome.status, run.alerts) == (SESSION, "finished", "")
    for words in ("Tidy the café notes.", "A summary.", "[in_progress] Tidy the notes", "Created later.txt."):
        assert words in run.sent()


def test_checkpoints_of_format_1_undo_and_redo(stored):
    assert stored.cli("redo").returncode == 0 and stored["later.txt"] == b"later\n"
    assert [stored.cli("undo").returncode for _ in range(3)] == [0, 0, 1]
    files = {name: stored[name] for name in ("notes.txt", "old/draft.txt", "new.txt", "later.txt")}
    assert files == {"notes.txt": b"one\ntwo\n", "old/draft.txt": b"draft\n", "new.txt": None, "later.txt": None}
