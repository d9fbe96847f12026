import json
import os
import shlex
import shutil
import sys
from unittest.mock import Mock

import pytest

from dropstone import ConfigError, Decision
from dropstone.testing import Call
from dropstone_plugins.bridges.lsp import disk, pool, progress
from tests.bridges.lsp_fixtures import FakeServer, ask, edit, perform
from tests.processes import is_running


@pytest.fixture(autouse=True)
def sample(project):
    project["a.txt"] = "word\n"


def test_positions_count_characters_whatever_the_encoding(project):
    FakeServer(project)
    project["a.txt"] = "\ufeff😀😀😀 é x word\r\n\x0c\u2028\r\n\tword\r\n"
    project["dé jà%20.txt"] = "\ufeff😀 def word\r\n"
    run = project.run(
        ask("findReferences", character=9), ask("hover", character=7), ask("workspaceSymbol", query="word")
    )
    assert run.results[0].display["title"] == "findReferences a.txt:1:9"
    assert run.outputs == [
        "a.txt:1:9: 😀😀😀 é x word\na.txt:3:2: word\ndé jà%20.txt:1:7: 😀 def word",
        "about\n\nx",
        "dé jà%20.txt:1:7: [function word] 😀 def word",
    ]


def test_a_long_line_is_shown_around_the_place_and_a_long_list_is_cut(project):
    FakeServer(project)
    project["b.txt"] = "x " * 5000 + "def word" + " y" * 5000 + "\nword" * 600
    definition, references = project.run(ask("goToDefinition"), ask("findReferences")).outputs
    assert definition.startswith("b.txt:1:10005: …") and "x def word y" in definition and len(definition) < 250
    assert references.endswith("[102 more are left out]")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (ask("hover", line=9), "There is no line 9: the file has 1."),
        (ask("hover", character=40), "Line 1 has only 4 characters: word"),
        (ask("hover", line=0), "both counted from 1"),
        (ask("hover", "absent.txt"), "absent.txt does not exist"),
        (ask("workspaceSymbol", "."), "is a folder"),
        (ask("hover", "pipe.txt"), "not a readable file"),
        (ask("hover", "a.unknown"), "No language server is set up for .unknown files"),
        (ask("rename"), "goToDefinition"),
    ],
)
def test_bad_arguments_are_explained_and_start_nothing(project, call, message):
    server = FakeServer(project)
    project["a.unknown"] = "word"
    os.mkfifo(project.path / "pipe.txt")
    (result,) = project.run(call).results
    assert result.error and message in result.output and not server.received("start")


def test_an_empty_answer_shows_what_is_at_the_position(project):
    FakeServer(project)
    nothing, unsupported = project.run(ask("goToDefinition", character=3), ask("goToImplementation")).outputs
    assert nothing == "No result. From that position the line reads: rd"
    assert "does not support textDocument/implementation" in unsupported


@pytest.mark.anyio
async def test_changes_made_outside_the_tools_reach_the_server(project):
    server = FakeServer(project)
    project["b.txt"] = "def word\n"
    async with project.open() as (session, _):
        await perform(session, ask("hover", "b.txt"))
        project["b.txt"] = "\ndef word"
        assert await perform(session, ask("goToDefinition")) == "b.txt:2:5: def word"
        project.sh("mv b.txt c.txt")
        assert await perform(session, ask("goToDefinition")) == "c.txt:2:5: def word"
    events = server.received("workspace/didChangeWatchedFiles")[-1]["params"]["changes"]
    assert {it["uri"][-5:]: it["type"] for it in events} == {"c.txt": 1, "b.txt": 3}
    assert len(server.received("start")) == 1


@pytest.mark.parametrize("watched", [False, True])
@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("echo more >> d/b.txt", {"d/b.txt": 2}),
        ("mv d e", {"d/b.txt": 3, "e/b.txt": 1}),
        ("mkdir -p n/m; touch n/m/c.txt n/hidden.txt", {"n/m/c.txt": 1}),
        ("touch hidden.txt; rm .gitignore", {"hidden.txt": 1}),
        ("echo more >> ../outside", {"link.txt": 2}),
    ],
)
def test_every_kind_of_change_reaches_the_server(project, monkeypatch, watched, command, expected):
    if not watched:
        monkeypatch.setattr(disk.Watches, "drain", lambda _: None)
    server = FakeServer(project)
    project.sh("mkdir d; touch d/b.txt ../outside; ln -s ../outside link.txt; echo hidden.txt > .gitignore")
    project.run(ask("hover"), Call("bash", command=command), ask("hover"))
    [notice] = server.received("workspace/didChangeWatchedFiles")
    assert {it["uri"].partition("/project/")[2]: it["type"] for it in notice["params"]["changes"]} == expected


@pytest.mark.skipif(sys.platform != "linux", reason="needs inotify")
def test_questions_and_edits_do_not_walk_the_project_again(project, monkeypatch):
    FakeServer(project)
    monkeypatch.setattr(disk, "walk", walk := Mock(wraps=disk.walk))
    run = project.run(ask("hover"), edit("word", "other"), ask("hover"))
    assert run.outputs[2] == "about\n\nother" and walk.call_count == 1


@pytest.mark.parametrize(
    "command",
    ["touch $(seq -f %g.txt 60)", "echo {} > tsconfig.json", "mkdir -p .venv/lib/python3/site-packages/new"],
)
def test_a_sweeping_change_gets_a_fresh_server(project, command):
    server = FakeServer(project)
    run = project.run(ask("hover"), Call("bash", command=command), ask("hover"))
    assert run.outputs[2] == "about\n\nword" and len(server.received("start")) == 2


@pytest.mark.anyio
async def test_one_server_is_shared_with_subagents_and_ends_with_the_session(project, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    server = FakeServer(project, env={"EXTRA": "1"})
    async with project.open() as (session, _):
        assert not server.received("start")
        async with session.app.open_session(parent=session) as child:
            assert await perform(child, ask("hover")) == "about\n\nword"
        assert await perform(session, ask("hover")) == "about\n\nword"
    (start,) = server.received("start")
    assert start["env"]["EXTRA"] == "1" and "OPENAI_API_KEY" not in start["env"]
    assert not any(map(is_running, start["pids"]))


def test_initialization_is_sent_and_answers_requests_for_settings(project):
    server = FakeServer(project, initialization={"a": {"b": 7}})
    project.run(ask("hover"), ask("goToDefinition"))
    assert server.received("initialize")[0]["params"]["initializationOptions"] == {"a": {"b": 7}}
    settings, odd = server.received(None)
    assert settings["result"] == [7, None] and odd["error"]["code"] == -32601


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("dead", "exited with status 1. Its last messages were:\ncannot find the toolchain"),
        ("babbling", "does not speak the Language Server Protocol"),
        ("nonsense", "gave a malformed answer"),
        ("silent", "did not answer within 0.3 s"),
    ],
)
def test_a_broken_server_gives_a_clear_error(project, monkeypatch, fault, message):
    if fault == "silent":
        monkeypatch.setattr(pool, "ANSWER_SECONDS", 0.3)
    FakeServer(project, fault)
    run = project.run(ask("goToDefinition"))
    assert run.results[0].error and message in run.outputs[0] and run.outcome.status == "finished"


def test_a_missing_program_is_named(project):
    FakeServer(project, command=["no-such-server"])
    assert "(no-such-server) is not available. Cannot start it" in project.run(ask("hover")).outputs[0]


def test_a_server_that_crashes_is_restarted_but_not_for_ever(project):
    server = FakeServer(project)
    project["a.txt"] = "word crash"
    outputs = project.run(*[ask("hover", character=6), ask("hover")] * 3).outputs
    assert "out of memory" in outputs[0] and outputs[1] == outputs[3] == "about\n\nword"
    assert "stays off" in outputs[5] and len(server.received("start")) == 3


def test_an_answer_during_indexing_says_so(project, monkeypatch):
    monkeypatch.setattr(progress, "PATIENCE_SECONDS", 0.1)
    FakeServer(project, "indexing")
    assert project.run(ask("findReferences")).outputs[0].endswith("still indexing, so this may be incomplete]")


def test_nothing_is_shown_from_files_that_read_would_not_show(project):
    FakeServer(project)
    project.config["permission"] = {"read": {"private.txt": "deny"}}
    project["private.txt"] = "def word hunter2"
    project[".env.txt"] = "word hunter2"
    project["../library.txt"] = "\nword hunter2"
    (project.path / "link.txt").symlink_to("private.txt")
    steps = ask("findReferences"), ask("hover"), ask("hover", "private.txt"), ask("hover", ".env.txt")
    run = project.run(*steps, auto=False)
    assert run.outputs[0].splitlines() == [
        f"{project.path.parent}/library.txt:2 [outside the project]",
        "a.txt:1:1: word",
        "[3 in files that may not be read without approval]",
    ]
    assert [result.error for result in run.results] == [False, True, True, True]
    assert "hunter2" not in run.sent()


def test_a_hover_over_a_library_symbol_asks_as_read_would(project):
    FakeServer(project)
    project["../library.txt"] = "def word"
    steps = ask("hover"), ask("hover", character=2), ask("hover", "../library.txt", character=5)
    run = project.run(*steps, auto=False, answers=[Decision("no"), Decision("once"), Decision("once")])
    assert "would quote" in run.outputs[0] and run.outputs[1:] == ["about\n\nword"] * 2
    assert len(run.asked) == 3


def test_it_runs_unasked_in_plan_mode(project):
    FakeServer(project)
    assert project.run(ask("hover"), auto=False, agent="plan").outputs == ["about\n\nword"]


@pytest.fixture
def preset(project, monkeypatch):
    """The fake server, on PATH as gopls."""
    server = FakeServer(project)
    del project.config["lsp"]
    project[project.home / "bin/gopls"] = f"#!/bin/sh\necho Starting\nexec {shlex.join(server.command)}"
    (project.home / "bin/gopls").chmod(0o755)
    project.env["PATH"] = f"{project.home}/bin:{project.env['PATH']}"
    monkeypatch.setenv("PATH", project.env["PATH"])
    project["a.go"] = "word"
    return server


def test_a_preset_needs_trust_and_the_error_says_how_to_give_it(project, preset):
    run = project.run(ask("hover", "a.go"), Call("write", filePath="b.go", content="BAD"))
    assert "`dropstone trust`" in run.outputs[0] and "--trust" in run.outputs[0] and not preset.received("start")
    assert project.run(ask("hover", "a.go"), trust=True).outputs == ["about\n\nword"]
    assert project.cli("trust").returncode == 0
    assert project.run(ask("hover", "a.go")).outputs == ["about\n\nword"]


@pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")
def test_no_preset_starts_under_the_sandbox(project, preset):
    run = project.run(ask("hover", "a.go"), trust=True, sandbox=True)
    assert "outside the sandbox" in run.outputs[0] and not preset.received("start")


def test_an_untrusted_project_cannot_name_a_server(project):
    server = FakeServer(project)
    project["dropstone.json"] = json.dumps({"lsp": project.config.pop("lsp")})
    assert project.run(ask("hover")).results[0].error and not server.received("start")


def test_a_preset_that_is_not_installed_is_named(project, monkeypatch):
    monkeypatch.setenv("PATH", str(project.home))
    project["a.rs"] = "word"
    assert "rust-analyzer must be on PATH" in project.run(ask("hover", "a.rs"), trust=True).outputs[0]


@pytest.mark.parametrize(
    ("setting", "answer"),
    [
        (True, "about"),
        ({}, "about"),
        ({"go": {"env": {"A": "1"}}}, "about"),
        ({"gopls": {"command": ["gopls"]}}, "about"),
        ({"mine": {"command": ["absent"], "extensions": [".go"]}}, "The mine language server"),
        ({"gopls": {"disabled": True}}, "No language server"),
        (False, "There is no tool named 'lsp'"),
    ],
)
def test_the_shapes_of_the_setting(project, preset, setting, answer):
    project.config["lsp"] = setting
    run = project.run(ask("hover", "a.go"), trust=True)
    assert run.outputs[0].startswith(answer) and not run.alerts


def test_wrong_settings_are_named(project):
    project.config["lsp"] = {"lua": {"command": ["lua-ls"], "extension": [".lua"]}, "eslint": {"disabled": True}}
    alerts = project.run().alerts
    assert 'needs "extensions"' in alerts and 'Did you mean "extensions"' in alerts and "eslint" not in alerts
    project.config["lsp"] = {"lua": {"command": "lua-ls"}}
    with pytest.raises(ConfigError, match=r"lsp\.lua\.command"):
        project.run()
