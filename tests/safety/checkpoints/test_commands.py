"""What shell commands change, with watches and with the plain scan."""

import os
import time

import pytest

from dropstone import DropstoneError
from dropstone_plugins.common import watches
from dropstone_plugins.safety.checkpoints import births, entries, scan, tree
from tests.safety.checkpoints.support import (
    GIT,
    bash,
    between,
    command,
    live,
    round_trip,
    snapshot,
    stored_bytes,
    until,
    write,
)

pytestmark = pytest.mark.usefixtures("either_way")


@pytest.mark.parametrize(
    "line",
    [
        "rm -r d empty link script",
        "mv d moved; echo more >> moved/e/f; mkdir d; echo other > d/e",
        "chmod 600 script; chmod 700 d; ln -sfn d link",
        "rm script link; mkdir script; echo x > script/x; echo y > link; rm -r d; ln -s empty d",
        "cp -p script ../ref; printf 'ECHO\\n' > script; touch -r ../ref script",
        "echo x > $'new\\nline \\xff *'; rm caf*",
        "echo more >> twin",
        "ln -f script twin",
        "cd ..; rm -r project; mkdir project; echo x > project/x",
    ],
)
def test_restores_are_exact(project, line):
    project["d/e/f"], project["script"], project["café"] = b"\xef\xbb\xbfa\r\n\xe9\0", "echo\n", ""
    project.sh("mkdir empty; chmod 751 script; chmod 750 d/e; ln -s nowhere link; echo 1 > d/one; ln d/one twin")
    round_trip(project, bash("true"), bash(line))


def test_a_moved_folder_is_followed_in_later_commands(project):
    project["d/e/f"] = "1\n"
    round_trip(project, bash("mv d m"), bash("echo 2 >> m/e/f; mkdir -p n/o"), bash("echo 3 > n/o/p"))


@pytest.mark.usefixtures("borrowing")
@pytest.mark.parametrize(
    "line",
    [
        "git reset -q --hard; git clean -qfd",
        f"{GIT} stash -qu",
        "git checkout -qf other",
        f"echo new > clean; git add -A; {GIT} commit -qm next; git gc -q --prune=now",
        "rm clean crlf.txt rot.13 forced.log hidden; rm -r logs",
    ],
)
def test_git_commands_are_undone_without_touching_git(project, line):
    project[".gitattributes"], project[".gitignore"] = "*.txt text\n*.13 filter=rot\n", "*.log\nlogs/\n"
    for name in ("clean", "dirty", "crlf.txt", "rot.13", "forced.log", "logs/kept", "hidden"):
        project[name] = f"{name}\r\n"
    project.sh("git init -qb main; git config filter.rot.clean 'tr a-z n-za-m'; git add -f forced.log logs 2>&1")
    project.commit()
    project.sh(f"git checkout -qb other; git rm -q clean; {GIT} commit -qm other; git checkout -q main")
    project.sh("git update-index --assume-unchanged hidden")
    project["dirty"] = project["untracked/file"] = project["hidden"] = "my work\n"
    before = snapshot(project.path)
    project.run(bash(line))
    assert snapshot(project.path) != before
    git = snapshot(project.path / ".git")
    command(project, "undo")
    assert (snapshot(project.path), snapshot(project.path / ".git")) == (before, git)


def test_a_small_repository_survives_the_loss_of_git(project):
    project["a"] = "tracked\n"
    project.commit()
    assert ".git: ignored" in round_trip(project, bash("rm -rf .git a"))


@pytest.mark.usefixtures("borrowing")
def test_a_large_repository_that_was_never_packed_is_not_copied_and_its_loss_is_admitted(project):
    project["a"], project["b"] = "a" * 5000, "b" * 5000
    project.commit()
    with live(project) as agent:
        agent.prompt(bash("true"))
        assert stored_bytes(project) == 0
        agent.prompt(bash("rm a"), bash("rm -rf .git; echo new > b"))
        assert "b: its old content was removed from git" in agent.slash("undo").text
    assert (project["a"], project["b"]) == (b"a" * 5000, b"new\n")


@pytest.mark.usefixtures("borrowing")
@pytest.mark.parametrize("drop", ["rm -rf .git", "git rm -q --cached d/a; rm -rf .git/objects/??"])
@pytest.mark.parametrize("restart", [False, True])
def test_a_file_is_copied_once_git_lets_go_of_it(project, drop, restart):
    project["d/a"] = "only here\n"
    project.commit()
    if restart:
        project.run(bash("true"))
        project.sh(drop)
    round_trip(project, bash("true" if restart else drop), bash("rm d/a"))


@pytest.mark.usefixtures("borrowing")
def test_nested_repositories_and_submodules_are_covered(project):
    project[".gitignore"], project["../lib/a.gen"] = "*.gen\n", "lib\n"
    project.sh(f"cd ../lib; git init -q; git add -A; {GIT} commit -qm lib")
    project.commit()
    project.sh("git -c protocol.file.allow=always submodule -q add $PWD/../lib sub; git clone -q ../lib nested")
    project["nested/mine.gen"] = "the outer rules do not reach here\n"
    round_trip(project, bash("rm -rf nested; echo x > sub/a.gen"))


def test_ignored_and_huge_files_are_named_and_left_alone(project, monkeypatch):
    monkeypatch.setattr(scan, "LARGEST_SCANNED", 1000)
    project[".gitignore"], project["x.log"], project["build/o"], project["huge"] = (
        "*.log\nbuild/\n",
        "1",
        "1",
        "h" * 2000,
    )
    project.run(bash("echo 2 > x.log; rm -r build; echo >> huge; mkfifo pipe; echo 2 > a"))
    text = command(project, "undo").text
    assert all(it in text for it in ("x.log: ignored", "build: ignored", "huge: too large", "pipe: not a", "outside"))
    assert (project["x.log"], len(project["huge"]), project["a"]) == (b"2\n", 2001, None)
    assert stored_bytes(project) < 1000


def test_a_small_file_buried_under_a_huge_one_comes_back(project, monkeypatch):
    monkeypatch.setattr(scan, "LARGEST_SCANNED", 1000)
    project["a"] = "small\n"
    round_trip(project, bash("seq 1000 > a"))


def test_a_cycle_that_cannot_be_restored_fails_once(project, monkeypatch):
    monkeypatch.setattr(scan, "LARGEST_SCANNED", 1000)
    project["huge"], project[".gitignore"] = "h" * 2000, "*.log"
    with live(project) as agent:
        for step in (write("a", "1"), bash("mv huge renamed"), bash("touch x.log")):
            agent.prompt(step)
        with pytest.raises(DropstoneError, match=r"(?s)can be restored.*huge: too large.*x\.log: ignored"):
            agent.slash("undo")
        assert project["a"] and project["renamed"]
        agent.slash("undo")
    assert project["a"] is None


def test_what_was_moved_into_view_is_not_removed(project):
    project[".gitignore"] = "*.log\nbuild/\n"
    for name in ("x.log", "build/o", "../away/p", "../single"):
        project[name] = name
    until(lambda: time.time() - (project.path / "../single").stat().st_ctime > 0.1)
    moves = "mv x.log x; mv build out; mv ../away here; mv ../single .; mv ../made ."
    project.run(bash("echo new > ../made; sleep 0.05"), bash(moves))
    assert "out/o: moved here" in command(project, "undo").text
    assert all(project[name] for name in ("x", "out/o", "here/p", "single")) and project["made"] is None


@pytest.mark.parametrize(
    ("line", "successor"),
    [
        ("gzip data/huge.csv", "data/huge.csv.gz"),
        ("tar czf data.tar.gz data; rm -r data", "data.tar.gz"),
        ("base64 .env > .env.b64; rm .env", ".env.b64"),
    ],
)
def test_what_replaced_a_file_that_cannot_come_back_stays(project, monkeypatch, line, successor):
    monkeypatch.setattr(scan, "LARGEST_SCANNED", 1000)
    project["data/huge.csv"], project[".gitignore"], project[".env"], project["small"] = "h" * 2000, ".env", "k", "s"
    project.run(bash(f"{line}; gzip small; touch .other"))
    assert f"{successor}: may be all that is left" in command(project, "undo").text and project[successor]
    assert (project["small"], project["small.gz"], project[".other"]) == (b"s", None, None)


def test_what_an_earlier_command_made_from_a_lost_file_stays(project):
    project[".gitignore"], project["data/rows"] = "data\n*.log\n", "rows\n"
    project.run(*map(bash, ("tar czf data.tgz data; touch app.py app.log", "rm -r data app.log")))
    assert "data.tgz: may be all that is left" in command(project, "undo").text
    assert project["data.tgz"] and project["app.py"] is None


def test_a_backup_outlives_the_undo_of_a_later_prompt_that_removed_its_source(project):
    project[".gitignore"], project["data/rows"] = "data\n*.log\n", "rows\n"
    for number, line in enumerate(("tar czf data.tgz data; touch app.py", "touch app.log", "rm -r data app.log")):
        project.run(bash(line), resume=bool(number))
    assert "data.tgz: may be all that is left" in command(project, "undo").text
    assert project["data.tgz"] and project["app.py"] is None


def test_a_file_that_is_set_aside_and_brought_back_is_covered(project):
    project["a"], project["b"] = "a\n", "b\n"
    until(lambda: time.time() - (project.path / "b").stat().st_ctime > 0.1)
    assert "moved here" not in round_trip(project, bash("mv a b .."), bash("mv ../a .; echo more >> a; mv ../b c"))


@pytest.fixture
def birth_times(project):
    if not births.birth_time(str(project.path), project.path.stat()):
        pytest.skip("needs a file system that keeps birth times")


@pytest.mark.usefixtures("birth_times")
def test_what_was_moved_into_view_and_edited_is_not_removed(project):
    project[".gitignore"] = "*.log\n"
    project["x.log"], project["covered"], project["../away"] = "1\n", "2\n", "3\n"
    until(lambda: time.time() - (project.path / "../away").stat().st_ctime > 0.1)
    project.run(bash("mv x.log x; mv covered moved; mv ../away .; echo more | tee -a x moved away"))
    command(project, "undo")
    assert sorted(os.listdir(project.path)) == [".gitignore", "away", "covered", "x"]


@pytest.mark.usefixtures("birth_times")
@pytest.mark.parametrize("source", ["x.log", "build/o", "../away"])
@pytest.mark.parametrize(("then", "place"), [("sed -i s/nothing// a", "a"), ("mv a b", "b")])
def test_an_only_copy_that_was_moved_onto_a_file_must_be_moved_away(project, source, then, place):
    project[".gitignore"], project["a"], project[source] = "*.log\nbuild/\n", "old\n", "only\n"
    until(lambda: time.time() - (project.path / source).stat().st_ctime > 0.1)
    project.run(bash(f"mv {source} a"), bash(then))
    with pytest.raises(DropstoneError, match=f"{place}: moved here"):
        command(project, "undo")
    project.sh(f"mv {place} {source}")
    command(project, "undo")
    assert (project["a"], project[source]) == (b"old\n", b"only\n")


@pytest.mark.parametrize("lines", [["mv a.c a.cpp; rm a.o"], ["mv a.c a.cpp", "rm a.o"]])
def test_a_renamed_source_is_not_taken_for_what_is_left_of_its_output(project, lines):
    project[".gitignore"], project["a.c"], project["a.o"] = "*.o\n", "source", "output"
    project.run(*map(bash, lines))
    command(project, "undo")
    assert sorted(os.listdir(project.path)) == [".gitignore", "a.c"]


@pytest.mark.usefixtures("birth_times")
def test_a_copy_with_old_dates_is_removed(project):
    project["../source"] = "x"
    project.sh("touch -t 200001010000 ../source")
    round_trip(project, bash("cp -p ../source copy; ln ../source link"))


def test_changing_the_rules_neither_creates_nor_deletes(project):
    project[".gitignore"], project["x.log"], project["build/o"], project["src/a"] = "*.log\nbuild/\n", "1", "2", "3"
    round_trip(project, bash("echo src > .gitignore; echo 4 > src/a"), bash("echo 5 > build/o; echo 6 > x.log"))


@pytest.mark.parametrize("restart", [False, True])
def test_output_that_is_ignored_later_and_built_again_does_not_block_undo(project, restart):
    project["source"] = "old\n"
    steps = [
        bash("echo new > source; mkdir out; echo 1 | tee out/built out/same x.o"),
        write(".gitignore", "out/\n*.o\n"),
        bash("echo 2 | tee out/built x.o"),
    ]
    for prompt in [[step] for step in steps] if restart else [steps]:
        project.run(*prompt, resume=prompt[0] is not steps[0])
    text = [command(project, "undo").text for _ in range(1 + restart)][-1]
    assert "kept      out/built" in text and "kept      x.o" in text
    left = {name: content for name, (_, content) in snapshot(project.path).items()}
    assert left == {"source": b"old\n", "out": b"", "out/built": b"2\n", "x.o": b"2\n"}


def test_a_new_file_that_outgrows_the_limit_does_not_block_undo(project, monkeypatch):
    monkeypatch.setattr(scan, "LARGEST_SCANNED", 1000)
    project.run(bash("touch a log"), bash("seq 1000 >> log"), bash("seq 2000 >> log"))
    assert "log: too large" in command(project, "undo").text and os.listdir(project.path) == ["log"]


@pytest.mark.parametrize("ignore", [bash("echo a > .gitignore"), write(".gitignore", "a")])
def test_a_rule_that_came_and_went_is_forgotten_by_the_next_session(project, ignore):
    project["d/a"] = "1"
    project.run(bash("true"), ignore, bash("echo 2 > d/a"))
    project.sh("rm .gitignore")
    round_trip(project, bash("rm d/a"))


def test_a_new_folders_own_rules_apply_at_once(project):
    project.run(bash("mkdir -p app/deps; echo deps > app/.gitignore; seq 1000 > app/deps/big"))
    assert stored_bytes(project) < 100


def test_gits_own_excludes_count(project):
    project[project.home / "excludes"] = "*.mine\n"
    project.commit()
    project.sh("git config core.excludesFile '~/excludes'; echo '*.local' >> .git/info/exclude")
    project.run(bash("touch a a.mine a.local"))
    command(project, "undo")
    assert sorted(os.listdir(project.path)) == [".git", "a.local", "a.mine"]


def test_a_write_within_one_tick_of_the_clock_is_seen(project, monkeypatch):
    def frozen(status):
        return status.st_mode, status.st_ino, status.st_size, 1.0, 1.0

    for module in (entries, scan, tree):
        monkeypatch.setattr(module, "stamp", frozen)
    monkeypatch.setattr(entries, "clock_tick", lambda timestamp: 3600)
    project["a"] = "1"
    project.run(bash("true"), between(lambda: project.sh("printf 2 > a"), bash("printf 3 > a; touch b")))
    command(project, "undo")
    assert (project["a"], project["b"]) == (b"2", None)


def test_an_overflow_of_events_falls_back_to_a_scan(project, monkeypatch):
    overflow, read = watches.EVENT.pack(-1, watches.OVERFLOW, 0, 0), watches.Watches._read
    monkeypatch.setattr(watches.Watches, "_read", lambda self: read(self) and overflow)
    project["d/a"] = "1"
    round_trip(project, bash("echo 2 > d/a"), bash("mkdir e; touch e/b"))


@pytest.mark.usefixtures("borrowing")
@pytest.mark.parametrize("in_git", [False, True])
def test_what_git_does_not_hold_is_copied_only_up_to_a_limit(project, monkeypatch, in_git):
    monkeypatch.setattr(scan, "COPIED_AT_ONCE", 100_000)
    if in_git:
        project.sh("for number in $(seq 10 29); do echo old > bulk$number; done")
        project.commit()
    for number in range(30):
        project[f"bulk{number:02}"] = f"{number:02}" * 10_000
    project["source"] = "small"
    assert "more outside git than undo copies" in project.run(bash("rm bulk29 source")).alerts
    assert "bulk29: too much to copy" in command(project, "undo").text
    assert project["source"] == b"small" and stored_bytes(project) < 100_000


def test_a_data_folder_inside_the_project_is_left_out(project, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(project.path / "data"))
    project.run(bash("echo 1 > a"), bash("echo 2 > b"))
    assert command(project, "undo").text.count("removed") == 2
