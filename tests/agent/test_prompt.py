import json

import pytest

from dropstone.testing import Call


def test_the_first_request_is_small(project):
    project.commit()
    request = project.run().requests[0]
    assert len(request["tools"]) >= 14
    assert len(json.dumps(request, separators=(",", ":"), ensure_ascii=False).encode()) < 9000


def test_instructions_go_from_global_to_the_working_directory(project):
    project[project.config_dir / "AGENTS.md"] = "global-rule"
    project["AGENTS.md"], project["CLAUDE.md"] = "\ufeffroot-règle\r\n", "shadowed-rule"
    project["sub/CLAUDE.md"], project["other/AGENTS.md"] = "sub-rule", "other-rule"
    project.commit()
    system = project.run(directory=project.path / "sub").requests[0]["messages"][0]["content"]
    assert system.index("global-rule") < system.index(":\nroot-règle\n") < system.index("sub-rule")
    assert "shadowed-rule" not in system and "other-rule" not in system


def test_nested_instructions_load_once_when_touched(project):
    project["a/AGENTS.md"], project["a/b/file"], project["c/AGENTS.md"] = "nested-rule", "text", "untouched-rule"
    run = project.run(Call("read", filePath="a/b/file"), Call("read", filePath="a/b"))
    assert "nested-rule" not in run.sent(0) and "nested-rule" in run.sent(1)
    sent = project.run(Call("read", filePath="a/b/file"), resume=True).sent()
    assert sent.count("nested-rule") == 1 and "untouched-rule" not in sent


@pytest.mark.parametrize(
    ("line", "loaded"),
    [
        ("cat a/b/file", "a b"),
        ("cd a && ls", "a"),
        ("cd a; (cd b && ls)", "a b"),
        ("wc -l a/*/file >a/new", "a"),
        ("ls 'c d'", "c"),
        (r"ls --directory=./c\ d/", "c"),
        ('cat "{root}/a/b/file"', "a b"),
        ("ls . b; echo 'a sentence'", ""),
    ],
)
def test_nested_instructions_load_when_a_command_names_their_folder(project, line, loaded):
    project["a/AGENTS.md"], project["a/b/AGENTS.md"], project["c d/AGENTS.md"] = "rule-a", "rule-b", "rule-c"
    project["a/b/file"] = ""
    sent = project.run(Call("bash", command=line.format(root=project.path))).sent()
    assert [name for name in "abc" if f"rule-{name}" in sent] == loaded.split()


@pytest.mark.parametrize("target", [".env", "../home/private"])
def test_instructions_do_not_load_through_a_link(project, target):
    project[target] = "hunter2"
    (project.path / "AGENTS.md").symlink_to(target)
    run = project.run()
    assert "hunter2" not in run.sent() and "AGENTS.md was not loaded" in run.alerts


def test_git_state_is_told_again_only_when_it_changes(project):
    project["kept.txt"] = "1"
    project.commit("the-commit")
    project.sh("git checkout -qb the-branch; echo 2 > kept.txt; touch stagé; git add stagé")
    sent = project.run().sent()
    assert all(fact in sent for fact in ("the-commit", "the-branch", " M kept.txt", "A  stagé"))
    assert project.run(resume=True).sent().count("the-branch") == 1
    project["new.txt"] = ""
    assert "?? new.txt" in project.run(resume=True).sent()


def test_staged_files_are_shown_among_many_changes(project):
    project.sh("touch $(seq 60)")
    project.commit()
    project.sh("for name in *; do echo 1 > $name; done; touch staged; git add staged")
    sent = project.run().sent()
    assert "A  staged" in sent and "and 21 more" in sent


def test_git_state_runs_none_of_the_repositorys_programs(project):
    project["a.txt"], project[".gitattributes"] = "1", "* filter=spy"
    project.commit()
    project.sh("git config filter.spy.clean 'touch ran; cat'; git config core.fsmonitor 'touch ran'")
    project.sh("touch -d 2001-01-01 a.txt")
    assert "Git branch" in project.run(Call("write", filePath="b", content="")).sent()
    assert project["ran"] is None


def test_git_state_does_not_contact_a_partial_clones_server(project):
    project.sh("seq 200 > old")
    project.commit()
    project.sh("mv old new; echo more >> new")
    project.commit()
    project.sh("mkdir ../server; mv .git ../server; rm new; git -C ../server config uploadpack.allowFilter true")
    project.sh('git clone -q --filter=blob:none "file://$PWD/../server" . && git reset -q --soft HEAD~1')
    project.sh("git config remote.origin.uploadpack 'touch ~/contacted; git-upload-pack'")
    assert "A  new" in project.run().sent()
    assert not (project.home / "contacted").exists()


def test_init_asks_for_agents_md(project):
    steps = [Call("write", filePath="AGENTS.md", content="Run make.")]
    project.cli("run", "--auto", "/init", steps=steps)
    assert "write AGENTS.md" in str(project.model.requests[0]) and "Run make." in project.run().sent()
