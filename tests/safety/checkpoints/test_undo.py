"""Edit cycles, as a user meets them."""

import os

import pytest

from dropstone import ConfigError, DropstoneError, Notice
from dropstone.testing import Call
from dropstone_plugins.safety.checkpoints import diffs
from dropstone_plugins.ui.shared.input import run_shell
from tests.safety.checkpoints.support import GIT, bash, between, command, edit, live, snapshot, write

LINES = "".join(f"line {number}\n" for number in range(1, 9))


def test_undo_and_redo_step_through_cycles_across_restarts(project):
    project["a.txt"] = "v0\n"
    project.run(edit("a.txt", "v0", "v1"), write("new/deep/n.txt", "n"), prompt="First.")
    first = snapshot(project.path)
    project.run(edit("a.txt", "v1", "v2"), resume=True, prompt="Second.")
    project.run(bash("true"), resume=True, prompt="Changes nothing.")
    done = project.cli("undo")
    assert (done.returncode, snapshot(project.path)) == (0, first)
    assert done.stdout.startswith('Undid "Second.":\n  restored  a.txt\n')
    assert command(project, "undo").draft == "First."
    assert os.listdir(project.path) == ["a.txt"] and project["a.txt"] == b"v0\n"
    done = project.cli("undo")
    assert done.returncode == 1 and "Nothing to undo" in done.stderr
    assert project.cli("redo").returncode == 0 and snapshot(project.path) == first
    assert command(project, "redo").draft == "" and project["a.txt"] == b"v2\n"


def test_with_no_session_there_is_nothing_to_undo(project):
    done = project.cli("undo")
    assert done.returncode == 1 and "Nothing to undo" in done.stderr
    assert project.cli("undo", "--session", "abc").returncode == 2


def test_the_model_is_told(project):
    project.run(write("a.txt", "x"), prompt="Add a file.")
    command(project, "undo")
    sent = project.run(resume=True).sent()
    assert "The user undid your file changes" in sent and "removed   a.txt" in sent


def test_a_new_edit_clears_redo_and_a_mere_command_does_not(project):
    project.run(write("a", "1"))
    command(project, "undo")
    project.run(bash("ls; touch b; rm b"), resume=True)
    command(project, "redo")
    command(project, "undo")
    project.run(write("c", "1"), resume=True)
    with pytest.raises(DropstoneError, match="Nothing to redo"):
        command(project, "redo")


def test_a_folder_of_ignored_files_makes_no_cycle(project):
    project[".gitignore"] = "*.pyc\n"
    project.run(write("a", "1"))
    command(project, "undo")
    project.run(bash("mkdir -p .cache d/cache; echo '*' > .cache/.gitignore; touch d/cache/m.pyc"), resume=True)
    command(project, "redo")
    project.run(bash("rm -r .cache d"), resume=True, prompt="Clean.")
    assert 'removed   a\nThe later "Clean." was skipped' in command(project, "undo").text


def test_a_cycle_outlives_an_undo_on_the_wrong_branch(project):
    project["a"] = "old\n"
    project.commit()
    project.run(write("earlier", "1"))
    project.run(edit("a", "old", "new"), resume=True)
    project.sh(f"git checkout -qb work; {GIT} commit -qam work; git checkout -q -")
    assert "already that way" in command(project, "undo").text
    project.sh("git checkout -q work")
    assert "already that way" in command(project, "redo").text
    command(project, "undo")
    assert (project["a"], project["earlier"]) == (b"old\n", b"1")


@pytest.mark.parametrize("link", [False, True])
def test_a_renamed_project_must_be_moved_back(project, link):
    project["a"] = "a\n"
    session, moved = project.run(bash("mv a b")).session_id, project.path.with_name("moved")
    project.path.rename(moved)
    if link:
        project.path.symlink_to(moved)
    with pytest.raises(DropstoneError, match=r"no longer at .*project\. Move it back"):
        command(project, "undo", session=session, directory=moved)
    project.run(session=session, directory=moved)  # The session follows the project; its cycles do not.
    with pytest.raises(DropstoneError, match="Move it back"):
        command(project, "undo", session=session, directory=moved)
    project.path.unlink(missing_ok=True)
    moved.rename(project.path)
    command(project, "undo", session=session)
    assert os.listdir(project.path) == ["a"]


def test_a_fork_starts_with_none_and_a_session_can_be_named(project):
    first = project.run(write("a", "1")).session_id
    project.run(fork=True)
    with pytest.raises(DropstoneError, match="Nothing to undo"):
        command(project, "undo")
    assert project.cli("undo", "--session", first[:6]).returncode == 0 and project["a"] is None


@pytest.mark.parametrize("mine", ["line 3", "line 8"], ids=["next line", "far away"])
def test_later_edits_are_merged_both_ways(project, mine):
    project["a"] = LINES
    project.run(edit("a", "line 2", "agent"))
    project["a"] = both = LINES.replace("line 2", "agent").replace(mine, "user")
    os.chmod(project.path / "a", 0o700)
    assert "merged    a" in command(project, "undo").text
    assert project["a"].decode() == LINES.replace(mine, "user")
    assert (project.path / "a").stat().st_mode & 0o777 == 0o700
    project["a"] = b"top\n" + project["a"]
    command(project, "redo")
    assert project["a"].decode() == "top\n" + both


@pytest.mark.parametrize(
    ("later", "named"),
    [
        ("echo user > changed", "changed: changed since"),
        ("rm changed", "changed: deleted since"),
        ("echo user >> created", "created: changed since"),
        ("echo user > d/deleted", "d/deleted: created since"),
        ("rmdir d; mkdir ../elsewhere; ln -s ../elsewhere d", "d: no longer a folder"),
    ],
)
def test_a_conflict_changes_nothing_and_names_the_file(project, later, named):
    project["changed"] = project["d/deleted"] = project["other"] = "old\n"
    project.run(bash("for f in changed created other; do echo agent > $f; done; rm d/deleted"))
    project.sh(later)
    before = snapshot(project.path)
    with pytest.raises(DropstoneError, match=named):
        command(project, "undo")
    assert snapshot(project.path) == before and not list(project.path.parent.glob("elsewhere/*"))


@pytest.mark.parametrize("later", ["printf 'user\\0' > a", "rm a", "rm a; mkdir a; touch a/b"])
@pytest.mark.parametrize("direction", ["undo", "redo"])
def test_moving_the_named_file_away_ends_a_refusal(project, later, direction):
    project["a"] = project["b"] = "undo\0"
    project.run(bash("printf 'redo\\0' | tee a b"))
    if direction == "redo":
        command(project, "undo")
    project.sh(later)
    with pytest.raises(DropstoneError, match=r"(?s)a: .*Move those files out of the way"):
        command(project, direction)
    project.sh("rm -rf a")
    assert "restored  a" in command(project, direction).text
    assert project["a"] == project["b"] == f"{direction}\0".encode()


def test_binary_files_are_not_merged(project):
    project["a"] = "\0\n" + LINES
    project.run(bash("sed -i 's/line 2/agent/' a"))
    project["a"] += b"user\n"
    with pytest.raises(DropstoneError, match="a: changed since, and binary"):
        command(project, "undo")


def test_what_the_user_put_back_by_hand_is_no_conflict(project):
    project["a"] = project["gone"] = "old\n"
    mine = between(lambda: project.sh("echo user > a"), bash("echo again > a"))
    project.run(bash("echo agent | tee a new; rm gone"), mine)
    project.sh("echo old | tee a gone; chmod 600 gone")
    command(project, "undo")
    assert (project["a"], project["new"], snapshot(project.path)["gone"]) == (b"old\n", None, (0o100600, b"old\n"))


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("calls", [[write("a", "new"), write("b", "new")], [bash("echo new | tee a b")]])
def test_what_a_formatter_plugin_rewrites_belongs_to_the_call(project, calls):
    source = """
@hookimpl
def tool_execute_after(input):
    for path in input.access.writes or map(input.path, "ab"):
        path.write_text("formatted")
"""
    project.add_plugin("formatter", source)
    project["a"] = "old"
    project.run(*calls)
    assert "merged" not in command(project, "undo").text and (project["a"], project["b"]) == (b"old", None)
    command(project, "redo")
    assert project["a"] == project["b"] == b"formatted"


@pytest.mark.usefixtures("either_way")
def test_what_the_user_did_between_calls_is_left_out(project):
    project["a"] = LINES
    mine = between(lambda: project.sh("sed -i 's/line 4/user/' a; echo mine > b"), bash("echo last >> a"))
    project.run(bash("sed -i 's/line 1/agent/' a"), mine)
    command(project, "undo")
    assert (project["a"].decode(), project["b"]) == (LINES.replace("line 4", "user"), b"mine\n")


def test_what_the_user_did_between_calls_comes_back_after_a_command_wiped_it(project):
    project["a"] = LINES
    project.commit()
    mine = between(lambda: project.sh("echo user | tee -a a new"), bash("git checkout .; git clean -f"))
    project.run(edit("a", "line 1", "agent"), write("new", "agent\n"), mine)
    assert "kept      new (as it was after an edit between" in command(project, "undo").text
    assert (project["a"].decode(), project["new"]) == (LINES + "user\n", b"agent\nuser\n")
    command(project, "redo")
    assert (project["a"].decode(), project["new"]) == (LINES, None)


def test_an_overlap_between_calls_does_not_block_undo_but_a_later_one_does(project):
    project["a"] = project["b"] = LINES
    mine = between(lambda: project.sh("sed -i s/agent/user/ a"), bash("echo last >> a; rm b"))
    project.run(edit("a", "line 1", "agent"), mine)
    project.sh("sed -i s/user/later/ a")
    with pytest.raises(DropstoneError, match="a: changed since"):
        command(project, "undo")
    project.sh("sed -i s/later/user/ a")
    assert "kept      a" in command(project, "undo").text
    assert (project["a"].decode(), project["b"].decode()) == (LINES.replace("line 1", "user"), LINES)


def test_the_users_own_command_is_not_undone(project):
    with live(project) as agent:
        agent.prompt(bash("echo agent > a"))
        agent.call(run_shell, agent.session, "echo mine > b")
        agent.prompt(bash("true"))
        agent.slash("undo")
        assert isinstance(agent.session.history.messages[-1], Notice)
    assert (project["a"], project["b"]) == (None, b"mine\n")


def test_a_new_folder_stays_if_it_holds_the_users_files(project):
    project.run(write("d/agent", "x"))
    project["d/mine"] = "y"
    assert "kept      d/" in command(project, "undo").text
    assert os.listdir(project.path / "d") == ["mine"]


def test_edit_tools_are_covered_on_any_file(project):
    project[".gitignore"], project["build/out"], project["../outside"] = "build\n", "old\n", "old\n"
    project.sh("echo old > target; ln -s target link; echo old > one; ln one twin")
    before = snapshot(project.path)
    edits = [edit(name, "old", "new") for name in ("build/out", "../outside", "link", "one")]
    run = project.run(*edits, bash("echo more >> build/out; echo more >> ../outside"))
    assert not any(it.error for it in run.results) and project["twin"] == b"new\n"
    command(project, "undo")
    assert snapshot(project.path) == before and project["../outside"] == b"old\n"
    assert (project.path / "one").samefile(project.path / "twin")


def test_a_patch_is_undone_whole(project):
    project["a"], project["d/old"] = "x\n", "bye\n"
    before = snapshot(project.path)
    body = "*** Add File: n/new\n+hi\n*** Update File: a\n*** Move to: m/b\n@@\n-x\n+y\n*** Delete File: d/old"
    project.run(Call("apply_patch", patchText=f"*** Begin Patch\n{body}\n*** End Patch"))
    assert project["m/b"] == b"y\n"
    command(project, "undo")
    assert snapshot(project.path) == before


def test_a_subagents_work_belongs_to_the_cycle(project):
    task = Call("task", description="Work", prompt="Do it.", subagent_type="general")
    project.run(write("a", "1"), task, write("b", "2"), bash("echo 3 > c"), "Did it.", prompt="Delegate.")
    assert sorted(os.listdir(project.path)) == ["a", "b", "c"]
    assert command(project, "undo").draft == "Delegate." and os.listdir(project.path) == []


def test_a_tool_that_calls_tools_is_recorded_once(project):
    source = """
import json
from dropstone import Tool, ToolCall, ToolInput, call_tool

async def nested(call: ToolInput) -> str:
    "Change a file around other calls."
    calls = {"edit": dict(filePath="a", oldString="1", newString="2"), "bash": dict(command="echo b >> a")}
    for name, args in calls.items():
        with call.path("a").open("a") as file:
            file.write("outer\\n")
        await call_tool(call.session, ToolCall(name, name, json.dumps(args)))
    raise RuntimeError("and then it fails")

@hookimpl
def register_tools():
    return [Tool(nested)]
"""
    project.add_plugin("nested", source)
    project["a"] = "1\n"
    project.run(Call("nested"))
    assert project["a"] == b"2\nouter\nouter\nb\n"
    assert "restored  a" in command(project, "undo").text and project["a"] == b"1\n"


def test_at_home_only_edit_tools_are_covered(project):
    project.run(write("a", "1"), bash("echo 2 > b"), directory=project.home)
    assert "not a project" in command(project, "undo", directory=project.home).text
    assert not (project.home / "a").exists() and (project.home / "b").exists()


def test_diff_shows_a_cycle_or_the_session_as_patches_that_apply(project):
    project["a"], project["gone"] = LINES * 3 + "no newline", "bye\n"
    before = snapshot(project.path)
    with live(project) as agent:
        assert agent.slash("diff").text == "No changes to show."
        agent.prompt(bash("sed -i '2s/.*/two/;20d' a; rm gone"))
        agent.prompt(bash("printf '!' >> a; echo hi > new"), text="Second.")
        last, whole = agent.slash("diff"), agent.slash("diff", "session")
        with pytest.raises(ConfigError, match="/diff session"):
            agent.slash("diff", "all")
    assert "Second." in last.text and "+hi\n" in last.diff and "two" not in last.diff
    project["../patch"] = whole.diff
    project.sh("git apply -R ../patch")
    assert snapshot(project.path) == before


def test_installed_packages_do_not_hide_the_rest(project, monkeypatch):
    monkeypatch.setattr(diffs, "LONGEST_DIFF", 1000)
    project["z"] = "old\n"
    install = "mkdir -p deps/{1..60} src/a; touch deps/{1..60}/{a,b}; echo new | tee z src/a/{b,c}"
    project.run(bash(install))
    shown = command(project, "diff")
    assert shown.diff.count("+new\n") == 3 and len(shown.diff) < 1100 and "the diff is too long" in shown.text
    project["deps/mine"] = "mine"
    assert command(project, "undo").text.splitlines()[1:-1] == [
        "  removed   120 in deps/",
        "  removed   src/a/b",
        "  removed   src/a/c",
        "  restored  z",
        "  kept      deps/ (it holds other files)",
    ]


def test_a_long_list_with_no_folder_to_fold_is_cut(project):
    project.run(bash("touch {1..60}"))
    assert command(project, "undo").text.splitlines()[51] == "  removed   10 more"


def test_paths_in_the_project_are_named_from_the_working_directory(project):
    project["sub/a"] = project["top"] = "old\n"
    project.commit()
    project.run(bash("echo new | tee a ../top ../../outside; chmod 700 ."), directory=(sub := project.path / "sub"))
    assert "restored  ./\n  restored  a\n  restored  ../top\n" in command(project, "undo", directory=sub).text


def test_diff_names_what_it_cannot_show(project):
    project["image"], project["script"] = b"\0a", "x\n"
    project.run(bash("printf '\\0b' > image; chmod 755 script"))
    diff = command(project, "diff").diff
    assert "Binary files differ" in diff and "new mode 100755" in diff
