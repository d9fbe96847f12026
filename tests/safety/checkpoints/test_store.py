"""The cost of checkpoints: what is scanned, what is kept, and for how long."""

import shutil
import sys
import time

import pytest

from dropstone import DropstoneError
from dropstone.testing import Call
from dropstone_plugins.safety.checkpoints import objects, pruning, repository, scan, tree
from dropstone_plugins.safety.checkpoints.objects import Objects
from tests.safety.checkpoints.support import bash, between, command, live, store, stored_bytes, until, write


def prune_now(project):
    shared = Objects(store(project))
    shared.crowded = True
    pruning.prune(shared, store(project).parents[1], lambda: None)


def spy(monkeypatch, owner, name):
    seen, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *arguments: seen.append(arguments) or real(*arguments))
    return seen


@pytest.mark.skipif(sys.platform != "linux", reason="needs inotify")
def test_a_step_looks_only_at_what_changed(project, monkeypatch):
    for number in range(50):
        project[f"d{number % 5}/f{number}"] = "x"
    looked, walked = spy(monkeypatch, scan, "lstat"), spy(monkeypatch, scan.Scan, "_visit")
    project.run(bash("true"), between(lambda: (looked.clear(), walked.clear()), bash("echo y >> d1/f1")), bash("ls"))
    assert (looked, walked) == ([(f"{project.path}/d1/f1",)], [])


@pytest.mark.skipif(sys.platform != "linux", reason="needs inotify")
def test_making_and_removing_folders_costs_no_look_at_the_others(project, monkeypatch):
    project["other/a"], project["old/deep/b"] = "a", "b"
    project.commit()
    walked, rewritten = spy(monkeypatch, scan.Scan, "_visit"), spy(monkeypatch, tree.Tree, "write")
    project.run(bash("true"), between(walked.clear, bash("mkdir new; touch new/c")), bash("rm -r old"), bash("ls"))
    assert [path for _, path, _ in walked] == [f"{project.path}/new"] and len(rewritten) == 1


def test_a_second_session_reads_no_unchanged_file(project, monkeypatch):
    project["a"], project["d/b"] = "a", "b"
    until(lambda: time.time() - (project.path / "d/b").stat().st_ctime > 0.1)
    project.run(bash("true"))
    project["a"], read = "changed", spy(monkeypatch, objects, "_read")
    project.run(bash("true"))
    assert set(read) == {(f"{project.path}/a",)}


@pytest.mark.usefixtures("borrowing")
def test_a_second_session_does_not_list_an_unchanged_index(project, monkeypatch):
    project["a"], project["d/b"] = "a", "b"
    project.commit()
    project.run(bash("echo 1 >> a; mkdir new; touch new/c"))
    project["d/b"], listed = "changed", spy(monkeypatch, repository.Repository, "_list")
    project.run(bash("true"))
    assert not listed


def test_the_baseline_is_taken_while_the_model_thinks(project):
    project["a"] = "content"
    project.run(between(lambda: until(lambda: list(store(project).glob("trees/*"))), "Done."))
    assert stored_bytes(project) == len("content")


def test_a_run_that_only_reads_does_not_wait_for_the_baseline(project, monkeypatch):
    started = []

    def endless(self, path, stamps):
        started.append(path)
        until(self._check)

    monkeypatch.setattr(scan.Scan, "_visit", endless)
    began = time.monotonic()
    run = project.run(between(lambda: until(lambda: started), Call("read", filePath=".")), write("a", "x"))
    assert run.outcome.status == "finished" and project["a"] == b"x" and time.monotonic() - began < 50


def test_the_cap_drops_the_oldest_cycles_first(project, monkeypatch):
    monkeypatch.setattr(pruning, "CAP", 400_000)
    monkeypatch.setattr(objects, "GROWTH_BEFORE_PRUNING", 50_000)
    project["untouched"] = "still needed"
    with live(project) as agent:
        for number in range(8):
            agent.prompt(bash(f"yes {number} | head -c 100000 > a"))
        assert stored_bytes(project) <= 400_000
        agent.prompt(bash("rm untouched"))
        for _ in range(3):
            agent.slash("undo")
        with pytest.raises(DropstoneError, match="only recent checkpoints"):
            agent.slash("undo")
    assert project["a"].startswith(b"5\n") and project["untouched"] == b"still needed"


def test_pruning_drops_what_deleted_and_old_sessions_held(project, monkeypatch):
    kept, deleted = project.run(write("a", "kept")), project.run(write("b", "deleted"))
    assert project.cli("session", "delete", deleted.session_id).returncode == 0
    shutil.rmtree(store(project) / "trees", ignore_errors=True)  # A baseline, if one had time, holds both files too.
    prune_now(project)
    assert stored_bytes(project) == len("kept")
    monkeypatch.setattr(pruning, "KEPT_FOR", 0)
    prune_now(project)
    assert stored_bytes(project) == 0
    with pytest.raises(DropstoneError, match="Nothing to undo"):
        command(project, "undo", session=kept.session_id)


def test_pruning_leaves_a_store_alone_while_another_adds_to_it(project):
    project.run(write("a", ""))
    other = Objects(store(project))
    with other.in_use():
        digest = other.put(b"not yet referred to")
        prune_now(project)
        assert other.get(digest)
    prune_now(project)
    assert stored_bytes(project) == 0
