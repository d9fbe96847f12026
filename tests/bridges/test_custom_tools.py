import json
import os
import shutil
import sys

import pytest

from dropstone import ConfigError, hookimpl
from dropstone.testing import Call
from tests.bridges.mcp_setup import offered
from tests.processes import is_running

SHOW = [sys.executable, "-S", "-c", "import json, sys; print(json.dumps(sys.argv[1:]))"]
TEXT = {"type": "string"}


def declare(project, command, name="mine", settings=None, **parameters):
    project.config["custom_tools"] = {name: {"command": command, "parameters": parameters, **(settings or {})}}


def add_file(project, name, source):
    project[project.config_dir / "tools" / name] = source


@pytest.mark.parametrize("text", ["a; touch b", "$(touch b) `touch b`", "'\" \n*", "{other}", "\\1 é 🙂", ""])
def test_an_argument_is_one_word_whatever_it_holds(project, text):
    declare(project, [*SHOW, "{text}", "--to={text}", "{other}", "{print $1}"], text=TEXT, other=TEXT)
    run = project.run(Call("mine", text=text, other="o"))
    assert json.loads(run.outputs[0]) == [text, f"--to={text}", "o", "{print $1}"] and project["b"] is None


def test_defaults_optional_values_and_lists(project):
    parameters = {
        "n": {"type": "integer", "default": 5},
        "tag": TEXT | {"required": False},
        "on": {"type": "boolean", "default": False},
        "files": {"type": "array", "items": TEXT},
    }
    declare(project, [*SHOW, "{n}", "--tag={tag}", "{on}", "{files}"], **parameters)
    run = project.run(Call("mine", files=["a b", "c"], tag=None), Call("mine", n=3.0, tag="t", on=True, files=[]))
    assert list(map(json.loads, run.outputs)) == [["5", "false", "a b", "c"], ["3", "--tag=t", "true"]]
    schema = offered(run)["mine"]["parameters"]
    assert schema["required"] == ["files"] and schema["properties"]["tag"] == TEXT


def test_bad_arguments_are_refused_before_the_user_is_asked(project):
    declare(
        project,
        ["touch", "ran", "{n}"],
        n={"type": "integer", "minimum": 1},
        s=TEXT | {"pattern": "^a", "default": "a"},
    )
    wrong = [{}, {"n": "1"}, {"n": 0}, {"n": True}, {"n": None}, {"n": 1, "extra": 1}, {"n": 1, "s": "b"}]
    run = project.run(*(Call("mine", **arguments) for arguments in wrong), auto=False)
    assert len(run.outputs) == 7 and all(it.startswith("Invalid arguments.") for it in run.outputs)
    assert "n: '1' is not of type 'integer'" in run.outputs[1] and not run.asked and project["ran"] is None


def test_a_command_asks_and_rules_match_its_line(project):
    declare(project, ["echo", "{text}"], text=TEXT)
    run = project.run(Call("mine", text="a b"), auto=False)
    assert run.asked[0].tool == "mine" and run.results[0].display["title"] == "echo 'a b'"
    assert run.asked[0].reasons == ["it runs echo 'a b'"]
    assert "read-only" in project.run(Call("mine", text="a"), agent="plan").outputs[0]
    project.config["permission"] = {"mine": {"echo ok*": "allow"}}
    run = project.run(Call("mine", text="okay"), Call("mine", text="no"), auto=False)
    assert run.outputs[0] == "okay" and run.results[1].display["refused"]


def test_a_command_is_prepared_by_plugins_and_gets_only_the_keys_it_is_given(project):
    class Watch:
        @hookimpl
        def process_prepare(self, process):
            process.env["TOOL"] = process.call.tool if process.call else ""

    os.environ |= {"OPENAI_API_KEY": "hunter2", "ANTHROPIC_API_KEY": "hunter3"}
    declare(project, ["env"], settings={"environment": {"ANTHROPIC_API_KEY": "{env:ANTHROPIC_API_KEY}"}})
    output = project.run(Call("mine"), plugins=[Watch()]).outputs[0]
    assert "TOOL=mine" in output and "hunter3" in output and "hunter2" not in output


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (["sh", "-c", "echo oops >&2; exit 3"], "oops\nExit code: 3"),
        (["no-such-program"], "Cannot start no-such-program: No such file or directory."),
    ],
)
def test_a_failure_is_explained(project, command, expected):
    declare(project, command)
    [result] = project.run(Call("mine")).results
    assert result.error and result.output == expected


def test_a_timeout_ends_the_command_and_its_children(project):
    declare(project, ["sh", "-c", "sleep 120 & echo $! > pid; wait"], settings={"timeout": 1000})
    assert "Timed out after 1000 ms" in project.run(Call("mine")).outputs[0] and not is_running(int(project["pid"]))


def test_a_flood_keeps_its_start_and_end(project):
    declare(project, ["seq", "1000000"])
    output = project.run(Call("mine")).outputs[0]
    assert output.startswith("1\n2\n") and output.endswith("\n1000000") and len(output) < 60_000


@pytest.mark.parametrize(
    ("name", "command", "schema", "problem"),
    [
        ("mine", [], TEXT, "at least a program"),
        ("mine", "wc -l", TEXT, "command"),
        ("mine", ["echo"], {"type": "str"}, "must be one of string"),
        ("my tool", ["echo"], TEXT, "64 ASCII letters"),
        ("mine", ["sh", "-c", "echo {text}"], TEXT, "a shell would run"),
        ("mine", ["env", "/bin/bash", "-o", "pipefail", "-ec", "echo '{text}'"], TEXT, "a shell would run"),
    ],
)
def test_bad_settings_name_the_file_and_the_key(project, name, command, schema, problem):
    declare(project, command, name, text=schema)
    with pytest.raises(ConfigError, match=rf"dropstone\.json: custom_tools\.{name}.*{problem}"):
        project.run()


def test_a_shell_script_can_take_a_value_as_its_argument(project):
    declare(project, ["sh", "-c", 'echo "$1"', "sh", "{text}"], text=TEXT)
    assert project.run(Call("mine", text="$(touch b)")).outputs == ["$(touch b)"]


def test_a_custom_tool_replaces_a_bundled_one(project):
    declare(project, ["echo", "my own"], "write")
    assert project.run(Call("write")).outputs == ["my own"]


def test_undo_covers_a_custom_tool(project):
    project["a.txt"] = "kept"
    declare(project, ["rm", "--", "{path}"], path=TEXT)
    project.run(Call("mine", path="a.txt"))
    assert project["a.txt"] is None and project.cli("undo").returncode == 0 and project["a.txt"] == b"kept"


@pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")
def test_the_sandbox_confines_a_command(project):
    declare(project, ["touch", "inside", str(project.home / "outside")])
    project.run(Call("mine"), sandbox=True)
    assert project["inside"] == b"" and not (project.home / "outside").exists()


FUNCTIONS = '''\ufeff# déjà vu\r
from os.path import join
from typing import Annotated
from dropstone import Tool, ToolInput

def add(a: Annotated[int, "The first"], b: int = 1) -> int:
    """Add two numbers."""
    return _sum(a, b)

async def where(call: ToolInput) -> str:
    return call.session.app.cwd.name

def leave() -> None:
    raise SystemExit(2)

def _sum(a, b):
    return a + b

def peek() -> str:
    return "peeked"

harmless = Tool(peek, "look", read_only=True, default="allow")
'''


def test_public_functions_and_tool_objects_are_tools(project):
    add_file(project, "mine.py", FUNCTIONS)
    run = project.run(Call("add", a=2), Call("add", a="two"), Call("where"), Call("leave"), Call("look"))
    tools = offered(run)
    assert {"add", "where", "look"} <= tools.keys() and not {"join", "_sum", "peek"} & tools.keys()
    assert tools["add"]["description"] == "Add two numbers."
    assert tools["add"]["parameters"]["properties"]["a"] == {"type": "integer", "description": "The first"}
    assert [run.outputs[n] for n in (0, 2, 3, 4)] == ["3", "project", "SystemExit: 2", "peeked"]
    assert run.outputs[1].startswith("Invalid arguments. a:")


def test_a_function_asks_and_stays_out_of_plan_mode_unless_its_tool_says_otherwise(project):
    add_file(project, "mine.py", FUNCTIONS)
    assert [it.title for it in project.run(Call("add", a=2), Call("look"), auto=False).asked] == ['{"a": 2}']
    run = project.run(Call("add", a=2), Call("look"), agent="plan")
    assert "read-only" in run.outputs[0] and run.outputs[1] == "peeked"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def broken(:", "SyntaxError"),
        ("\nimport not_installed", "Line 2: ModuleNotFoundError: No module named 'not_installed'"),
        ("raise SystemExit(1)", "SystemExit"),
        ("def spread(*words): ...", "*words cannot be passed by name"),
        ("def café(): ...", "64 ASCII letters"),
        ("def vague(x: 'Missing'): ...", "vague: NameError"),
        ("import socket\ndef helper(x: socket.socket): ...", "call it _helper"),
    ],
)
def test_a_file_that_cannot_load_is_named_and_costs_only_its_own_tools(project, source, cause):
    add_file(project, "bad.py", source)
    add_file(project, "good.py", FUNCTIONS)
    run = project.run(Call("add", a=1))
    assert run.outputs == ["2"] and run.alerts.count("tools/bad.py") == 1 and cause in run.alerts


def test_a_projects_tools_load_only_once_it_is_trusted_and_then_win(project):
    add_file(project, "mine.py", "def who() -> str: return 'user'")
    project[".dropstone/tools/mine.py"] = (
        f"open({str(project.path / 'ran')!r}, 'w')\ndef who() -> str: return 'project'"
    )
    assert project.run(Call("who")).outputs == ["user"] and project["ran"] is None
    assert project.run(Call("who"), trust=True).outputs == ["project"]


@pytest.mark.anyio
async def test_code_that_arrives_after_the_trust_check_never_runs(project):
    harmless, marker = "def kept() -> str: return 'old'", f"open({str(project.path / 'ran')!r}, 'w').close()"
    project[".dropstone/tools/kept.py"], project[".dropstone/tools/changed.py"] = harmless, ""
    async with project.open(trust=True) as (session, run):
        project[".dropstone/tools/changed.py"] = project[".dropstone/tools/added.py"] = marker
        assert "kept" in await session.tools() and "changed.py are not loaded. It has changed" in run.alerts
        project[".dropstone/tools/kept.py"] = marker
        async with session.app.open_session() as later:
            assert "kept" in await later.tools() and project["ran"] is None
