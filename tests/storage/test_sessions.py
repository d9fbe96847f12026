import json
import sqlite3
from contextlib import closing

import pytest

from dropstone.testing import Call
from dropstone.testing.contracts import StoreContract
from dropstone_plugins.storage.sqlite.store import SqliteStore


class TestSqlite(StoreContract):
    storage = "sqlite"


def data_dir(project):
    return project.home / ".local/share/dropstone"


def execute(project, statement):
    with closing(sqlite3.connect(data_dir(project) / "sessions.db")) as database, database:
        return database.execute(statement).fetchall()


def listed(project, *flags):
    return [it["title"] for it in json.loads(project.cli("session", "list", "--format", "json", *flags).stdout)]


def test_the_store_is_private_versioned_and_in_wal_mode(project):
    project.run()
    assert (execute(project, "PRAGMA user_version"), execute(project, "PRAGMA journal_mode")) == ([(1,)], [("wal",)])
    assert data_dir(project).stat().st_mode & 0o077 == (data_dir(project) / "sessions.db").stat().st_mode & 0o077 == 0


def test_a_newer_format_is_left_alone(project):
    project.run()
    execute(project, "PRAGMA user_version = 2")
    done = project.cli("run", "Go.")
    assert done.returncode == 1 and "newer Dropstone" in done.stderr
    assert execute(project, "SELECT count(*) FROM sessions") == [(1,)]


def test_a_damaged_entry_is_skipped(project):
    project.run(Call("bash", command="echo lost"), prompt="first-words")
    execute(project, """UPDATE entries SET body = '{"ty' WHERE body LIKE '{"type":"ToolResult"%'""")
    run = project.run(resume=True)
    assert "damaged" in run.alerts and "first-words" in run.sent() and "The result was lost." in run.sent()


def test_continue_takes_this_directorys_latest_and_never_a_subagents(project):
    (project.path / "sub").mkdir()
    older = project.run(prompt="older").session_id
    project.run(prompt="newer")
    project.run(Call("task", description="d", prompt="child", subagent_type="explore"), session=older[:6])
    project.run(prompt="elsewhere", directory=project.home)
    assert project.run(resume=True).session_id == older
    assert listed(project) == ["older", "newer"]
    assert listed(project, "--all") == ["older", "elsewhere", "newer"]


def test_a_subagents_session_never_makes_a_prefix_ambiguous(project):
    ids = [project.run(prompt=words).session_id for words in ("first-words", "second-words")]
    execute(project, f"INSERT INTO sessions VALUES ('{ids[0][:7]}z', x'2f', x'', 0, 0, '{ids[1]}')")
    assert project.run(session=ids[0][:7].upper()).session_id == ids[0]
    execute(project, "UPDATE sessions SET parent = NULL")
    assert "More than one" in project.cli("run", "-s", ids[0][:7], "Go.").stderr


def test_a_plugin_can_choose_the_session(project):
    project.config["plugins"] = {"disable": ["sessions"]}
    assert "`sessions` plugin is missing" in project.cli("run", "-c", "Go.").stderr
    project.add_plugin("forgetful", "@hookimpl\ndef session_choose(new): return new")
    assert project.cli("run", "-c", "Go.").stdout == "Done.\n"


def test_a_damaged_store_is_explained_and_left_alone(project):
    project[data_dir(project) / "sessions.db"] = junk = b"junk" * 100
    done = project.cli("run", "Go.")
    assert done.returncode == 1 and "Move it away" in done.stderr
    assert (data_dir(project) / "sessions.db").read_bytes() == junk


def test_export_and_delete(project):
    id = project.run(Call("bash", command="echo '```'; seq 9000"), "the-answer", prompt="the-question").session_id
    markdown = project.cli("session", "export", id).stdout
    assert "## User\n\nthe-question" in markdown and "````\n```\n1\n" in markdown and "the-answer" in markdown
    entries = json.loads(project.cli("session", "export", id, "--format", "json").stdout)["entries"]
    assert entries[-1]["text"] == "the-answer"
    assert project.cli("session", "delete", "").returncode == 2
    assert project.cli("session", "delete", id).returncode == 0
    assert listed(project) == [] and not (data_dir(project) / "sessions" / id).exists()
    assert project.cli("run", "-s", id, "Go.").returncode == 2


def test_export_never_overwrites(project):
    project.run(prompt="the-question")
    assert project.cli("run", "-c", "/export out.md").returncode == 0 and b"the-question" in project["out.md"]
    project["out.md"] = "mine"
    assert project.cli("run", "-c", "/export out.md").returncode == 1 and project["out.md"] == b"mine"


@pytest.mark.anyio
async def test_an_open_session_can_be_forked_but_not_shared_or_deleted(project):
    async with project.open() as (session, _):
        await session.prompt("Go.")
        for words in (["run", "-c", "Go."], ["session", "delete", session.id]):
            assert "open in another Dropstone" in project.cli(*words).stderr
        assert project.cli("run", "-c", "--fork", "Go.").returncode == 0


def test_a_session_is_held_from_before_its_log_is_read(project, monkeypatch):
    load, rivals = SqliteStore.load, []

    async def load_with_a_rival(store, session_id):
        entries = await load(store, session_id)
        rivals.append(project.cli("run", "-c", "An entry that the reader would miss."))
        return entries

    project.run()
    monkeypatch.setattr(SqliteStore, "load", load_with_a_rival)
    project.run(resume=True)
    assert "open in another Dropstone" in rivals[0].stderr


def test_a_plugin_can_keep_a_session_from_opening(project):
    project.add_plugin("shut", "@hookimpl\ndef session_claim(): raise PermissionError('Not today.')")
    done = project.cli("run", "Go.")
    assert done.returncode == 1 and "Not today." in done.stderr and listed(project) == []


def test_resuming_elsewhere_says_so_and_a_session_follows_a_moved_project(project):
    session, first = project.run(prompt="old-words").session_id, project.path
    project.path = first.with_name("other")
    project.path.mkdir()
    assert f"comes from {first}, but you are in {project.path}" in project.run(session=session).alerts
    assert listed(project) == []
    project.path = first.rename(first.with_name("moved"))
    project.run(session=session)
    again = project.run(resume=True)
    assert "old-words" in again.sent() and not again.alerts
