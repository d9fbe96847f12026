"""Crashes, a full disk, and several Dropstones at once."""

import errno
import json
import os
import shutil
import signal
import subprocess
import time

import anyio
import pytest

from dropstone import DropstoneError
from dropstone.testing import Call
from dropstone_plugins.safety.checkpoints import restore
from dropstone_plugins.safety.checkpoints.objects import Objects
from tests.safety.checkpoints.support import bash, command, edit, live, slash, snapshot, store, until, write

MANY_CHANGES = "echo new | tee a b n; rm -r d; echo file > d; ln -sf b link; mkdir -p x/y; touch x/y/z"
KILL_AT_RENAME = """
import os, signal
real, calls = os.replace, []

def replace(source, target):
    if "/project/" in str(target):
        calls.append(target)
        if len(calls) == 2:
            os.kill(os.getpid(), signal.SIGKILL)
    real(source, target)

os.replace = replace
"""


def full_disk(*_, **__):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def session_file(project, name):
    return next(project.home.glob(f".local/share/dropstone/sessions/*/checkpoints/{name}"))


@pytest.fixture
def states(project):
    """The project before and after a cycle with changes of every kind."""
    project["a"], project["b"], project["d/c"], project["link"] = "a\n", "b\n", "c\n", "l\n"
    before = snapshot(project.path)
    project.run(bash(MANY_CHANGES))
    return {"undo": before, "redo": snapshot(project.path)}


@pytest.mark.parametrize(("then", "last"), [("undo", "redo"), ("redo", "undo")])
def test_a_killed_undo_can_be_finished_or_taken_back(project, states, then, last):
    project.add_plugin("kill", KILL_AT_RENAME)
    assert project.cli("undo").returncode == -signal.SIGKILL
    (project.config_dir / "plugins/kill.py").unlink()
    assert snapshot(project.path) not in states.values()
    for name in (then, last):
        command(project, name)
        assert snapshot(project.path) == states[name]


@pytest.mark.parametrize("written", range(4))
def test_a_full_disk_in_mid_restore_loses_nothing(project, states, monkeypatch, written):
    writers = iter([restore.replace_file] * written)

    def write_until_full(*arguments):
        next(writers, full_disk)(*arguments)

    with monkeypatch.context() as patch, pytest.raises(DropstoneError, match=r"No space left.*undo again to finish"):
        patch.setattr(restore, "replace_file", write_until_full)
        command(project, "undo")
    for name in ("redo", "undo") if written % 2 else ("undo", "redo"):
        command(project, name)
        assert snapshot(project.path) == states[name]


def test_half_an_undo_can_still_be_finished_after_a_new_edit(project, states, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(DropstoneError):
        patch.setattr(restore, "replace_file", full_disk)
        command(project, "undo")
    project.run(write("later", "x"), resume=True)
    command(project, "undo")
    command(project, "undo")
    assert snapshot(project.path) == states["undo"]


def test_a_file_saved_during_a_restore_is_not_overwritten(project, states, monkeypatch):
    real = restore.replace_file
    monkeypatch.setattr(restore, "replace_file", lambda *arguments: (real(*arguments), project.sh("echo mine > b")))
    with pytest.raises(DropstoneError, match="b changed meanwhile"):
        command(project, "undo")
    assert project["b"] == b"mine\n"


def test_a_command_cut_short_by_a_kill_is_undone_but_not_what_came_later(project):
    project["a"], project["b"], project["mine"] = "a\n", "b\n", "old\n"
    steps = [bash("echo 1 >> a; mkdir d"), bash("echo 2 >> a; rm b; touch d/new; kill -9 $PPID")]
    assert project.cli("run", "--auto", "Go.", steps=steps).returncode == -signal.SIGKILL
    killed = time.time()
    until(lambda: time.time() > killed + 0.3)
    project["mine"] = "later\n"
    os.utime(session_file(project, "running"), (killed, killed))  # However late the last heartbeat was under load.
    assert "mine: changed after" in command(project, "undo").text
    assert {name: it[1] for name, it in snapshot(project.path).items()} == {
        "a": b"a\n",
        "b": b"b\n",
        "mine": b"later\n",
    }


def test_an_edit_cut_short_by_a_kill_is_undone(project):
    project["a"], project["b"] = "a\n", "b\n"
    project.add_plugin(
        "kill",
        KILL_AT_RENAME.replace("    real(source, target)\n", "").replace(
            "    if", "    real(source, target)\n    if", 1
        ),
    )
    done = project.cli("run", "--auto", "Go.", steps=[edit("a", "a", "1"), edit("b", "b", "2")])
    assert (done.returncode, project["b"]) == (-signal.SIGKILL, b"2\n")
    (project.config_dir / "plugins/kill.py").unlink()
    os.utime(session_file(project, "running"))
    command(project, "undo")
    assert (project["a"], project["b"]) == (b"a\n", b"b\n")


@pytest.mark.anyio
async def test_an_interrupted_command_is_covered_and_undo_waits_for_it(project):
    project["a"] = "a\n"
    async with project.open(bash("rm a; sleep 600")) as (session, _):
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(session.prompt, "Go.")
            await anyio.to_thread.run_sync(until, lambda: not (project.path / "a").exists())
            beat = session_file(project, "running").stat().st_mtime
            await anyio.to_thread.run_sync(until, lambda: session_file(project, "running").stat().st_mtime > beat)
            with pytest.raises(DropstoneError, match="right now"):
                await slash(session, "undo")
            session.interrupt()
        await slash(session, "undo")
    assert project["a"] == b"a\n"


@pytest.mark.parametrize("call", [bash("rm a"), edit("a", "old", "new")])
def test_a_call_does_not_run_without_its_checkpoint(project, monkeypatch, call):
    project["a"] = "old\n"
    with live(project) as agent:
        with monkeypatch.context() as patch:
            patch.setattr(Objects, "_write", full_disk)
            agent.prompt(call)
        assert "No space left" in agent.run.outputs[0] and project["a"] == b"old\n"
        agent.prompt(call)
        agent.slash("undo")
    assert project["a"] == b"old\n" and not agent.run.results[1].error


def test_a_disk_that_fills_during_a_command_only_delays_its_record(project, monkeypatch):
    project["a"] = "old\n"
    with live(project) as agent:
        with monkeypatch.context() as patch:
            agent.prompt(bash("true"))
            patch.setattr(Objects, "_write", full_disk)
            agent.prompt(bash("echo new > a"))
        assert "not recorded for undo yet" in agent.run.alerts
        agent.slash("undo")
    assert project["a"] == b"old\n"


@pytest.mark.parametrize("damage", ["rm $f", "echo x > $f"])
def test_a_missing_snapshot_is_never_taken_for_a_missing_file(project, states, damage):
    project.sh(f"for f in {store(project)}/objects/*/*; do {damage}; done")
    with pytest.raises(DropstoneError, match="pruned or damaged"):
        command(project, "undo")
    assert snapshot(project.path) == states["redo"]


@pytest.mark.parametrize("damage", ["rm -r objects", "for f in trees/*; do head -c 90 $f > x; mv x $f; done"])
def test_a_damaged_store_is_rebuilt_before_the_next_command(project, damage):
    project["a"] = "old\n"
    until(lambda: time.time() - (project.path / "a").stat().st_ctime > 0.1)
    project.run(bash("true"))
    project.sh(f"cd {store(project)}; {damage}")
    project.run(bash("rm a"))
    command(project, "undo")
    assert project["a"] == b"old\n"


def test_a_torn_record_spoils_no_other_and_a_newer_format_is_refused(project):
    project.run(write("a", "1"))
    journal = session_file(project, "journal")
    journal.write_bytes(journal.read_bytes() + b'\n{"format":"1","type":"ed')
    project.run(write("b", "1"), resume=True)
    command(project, "undo")
    assert (project["a"], project["b"]) == (b"1", None)
    journal.write_text(json.dumps({"format": "2"}))
    with pytest.raises(DropstoneError, match="newer Dropstone"):
        command(project, "undo")


def test_several_dropstones_share_a_project_and_a_store(project):
    def step(request):
        name = next(it["content"] for it in request["messages"] if str(it["content"]).startswith("job"))
        done = sum(it["role"] == "tool" for it in request["messages"])
        calls = [edit(name, "old", "same"), Call("bash", command="true"), write(f"{name}-new", "same\n")]
        return calls[done] if done < len(calls) else "Done."

    names = [f"job{number}" for number in range(4)]
    for name in names:
        project[name] = "old\n"
    before = snapshot(project.path)
    project.prepare(*[step] * 16)

    def together(commands):
        options = {"cwd": project.path, "env": project.env, "stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
        running = [subprocess.Popen([*project.program, *words], **options) for words in commands]
        assert [(it.communicate(timeout=120), it.returncode)[1] for it in running] == [0] * len(running)

    together(["run", "--auto", name] for name in names)
    assert all(project[name] == project[f"{name}-new"] == b"same\n" for name in names)
    for folder in project.home.glob(".local/share/dropstone/sessions/*/checkpoints"):
        command(project, "undo", session=folder.parent.name)
    assert snapshot(project.path) == before


@pytest.mark.skipif(not shutil.which("unshare"), reason="needs unshare")
def test_locked_folders_are_restored_without_privileges(project):
    unprivileged = ["unshare", "--user", "--map-user=1000", "--map-group=1000"]
    if subprocess.run([*unprivileged, "true"], capture_output=True, check=False).returncode:
        pytest.skip("needs user namespaces")
    project["d/a"], project["locked/b"], project["shut/c"], project["secret"] = "a", "b", "c", "s"
    before = snapshot(project.path)
    project.sh("chmod 0 shut secret")
    project.program[:0] = unprivileged
    line = "rm d/a locked/b; mkdir n; touch d/x n/x; chmod 555 d n; chmod 755 shut; chmod 644 secret"
    project.cli("run", "--auto", "Go.", steps=[bash(line)])
    done = project.cli("undo")
    assert "shut: unreadable" in done.stdout and snapshot(project.path) == before, done.stderr
