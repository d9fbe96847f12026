"""Large repositories, whose clean files are not copied because git holds their content."""

import os
import time

import pytest

from dropstone_plugins.common import watches
from dropstone_plugins.safety.checkpoints import comparer, repository, scan
from tests.safety.checkpoints.support import GIT, bash, live, round_trip, stored_bytes, until

pytestmark = pytest.mark.usefixtures("borrowing")


@pytest.fixture
def workers(monkeypatch):
    monkeypatch.setattr(comparer, "BATCH_FILES", 2)


@pytest.fixture
def altered(project):
    """Git calls every file clean, but half of them went in through a filter that is gone and kept their size."""
    for number in range(20):
        project[f"d{number % 3}/{number}.same"] = project[f"d{number % 3}/{number}.rot"] = f"text {number}\n"
    project["long.same"] = bytes(range(256)) * 1000
    project.sh("ln -s long.same link; touch -t 200001010000 d*/*; git init -q")
    project.sh("echo '*.rot filter=rot' > .git/info/attributes; git -c filter.rot.clean='tr a-z n-za-m' add -A")
    project.sh(f"rm .git/info/attributes; {GIT} commit -qm first; git gc -q; git diff --quiet")
    until(lambda: time.time() - (project.path / ".git/index").stat().st_ctime > 0.1)


@pytest.mark.usefixtures("workers", "altered")
def test_exactly_the_files_that_differ_from_their_blobs_are_copied(project):
    project.run(bash("true"))
    assert stored_bytes(project) == sum(path.stat().st_size for path in project.path.glob("*/*.rot"))
    round_trip(project, bash("rm -r ./*"))


@pytest.mark.usefixtures("workers", "altered")
@pytest.mark.parametrize("answers", [0, 3, 17])
def test_a_scan_that_is_cut_short_keeps_nothing_unproven(project, monkeypatch, answers):
    collect, calls = comparer.Comparer._collect, []

    def die(self):
        calls.append(worker := self._busy[0][0])
        if len(calls) > answers:
            worker.kill()
            worker.stdout.read()
        return collect(self)

    with monkeypatch.context() as patch:
        patch.setattr(comparer.Comparer, "_collect", die)
        assert "files died" in project.run(bash("true")).outputs[0]
    assert all(worker.returncode is not None for worker in calls)
    round_trip(project, bash("rm -r ./*"))


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize(
    "line",
    [
        "rm -rf .git src",
        "rm -rf ./* .git",
        "cd ..; rm -rf project; mkdir project",
        f"rm -rf .git; echo new > src/packed; git init -q; git add -A; {GIT} commit -qm anew; git gc -q",
        f"git rm -qr src; {GIT} commit -q --amend -m less; git reflog expire --expire=now --all; git gc -q --prune=now",
    ],
)
def test_files_outlive_the_loss_of_git_in_the_same_command(project, monkeypatch, line):
    monkeypatch.setattr(repository, "MOST_LOOSE", 6_700)
    project["src/packed"], project["top"] = "packed\n" * 1000, "top\n"
    project.commit()
    project.sh("git gc -q")
    project["src/loose"] = "loose\n"
    project.sh(f"git add -A; {GIT} commit -q --amend -m more")
    project.run(bash("true"))
    assert stored_bytes(project) == len("loose\n")
    project.sh("git gc -q")
    round_trip(project, bash(line))


def test_a_linked_work_tree_outlives_its_repository(project):
    project["../main/a"] = "a\n"
    project.sh(f"cd ../main; git init -q; git add a; {GIT} commit -qm a; git gc -q; git worktree add -q ../project")
    round_trip(project, bash("rm -rf ../main a"))


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="needs /proc")
@pytest.mark.parametrize("shared", [False, True])
def test_packs_are_held_only_during_a_command_and_on_a_local_disk(project, monkeypatch, shared):
    monkeypatch.setattr(watches, "SHARED_FILE_SYSTEMS", ("",) * shared)
    project["a"], held = "a\n", f"ls -l /proc/{os.getpid()}/fd 2>&1 | grep -F {project.path}/.git/objects; true"
    project.commit()
    project.sh("git gc -q")
    with live(project) as agent:
        agent.prompt(bash(held))
        assert (".pack" in agent.run.outputs[0], project.sh(held)) == (not shared, "")


@pytest.mark.parametrize("remedy", [f"git add -A; {GIT} commit -qm all", "echo bulk > .gitignore"])
def test_what_there_was_no_room_for_is_covered_once_there_is(project, monkeypatch, remedy):
    monkeypatch.setattr(scan, "COPIED_AT_ONCE", 100_000)
    project["bulk"], project["work"] = "b" * 24_000, "w" * 20_000
    project.sh("git init -q")
    project.run(bash("true"))
    assert stored_bytes(project) == 24_000
    project.sh(remedy)
    round_trip(project, bash("rm work"))
