import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import anyio
import pytest

from dropstone import Options, ToolCall, call_tool, hookimpl
from dropstone.testing import Call
from dropstone_plugins.bridges.mcp.hub import hub_of
from tests.bridges.mcp_server import tool
from tests.bridges.mcp_setup import add_server, offered, slash, until
from tests.processes import is_running


@pytest.mark.parametrize("servers", [{}, {"off": {"enabled": False}, "docs": {"url": "http://x", "enabled": False}}])
def test_without_a_server_the_sdk_is_never_imported(project, servers):
    project.config["mcp"] = servers
    project.add_plugin(
        "spy", "import atexit, sys\natexit.register(lambda: open('modules', 'w').write(' '.join(sys.modules)))"
    )
    assert project.cli("run", "Go.").returncode == 0
    modules = project["modules"].decode().split()
    assert not [it for it in modules if it.split(".")[0] in ("mcp", "mcp_types", "httpx2", "jsonschema")]
    assert [it.rpartition(".")[2] for it in modules if "bridges.mcp." in it] == ["settings"]
    assert "mcp_call" not in json.dumps(project.model.requests)


@pytest.mark.parametrize(
    ("server", "problem"),
    [
        ({"type": "local"}, 'needs a "command"'),
        ({"type": "remote", "url": "example.com"}, "starts with https://"),
        ({"command": "npx server"}, "command"),
        ({"command": ["a"], "timeout": 0}, "milliseconds"),
    ],
)
def test_bad_settings_name_the_file_and_the_key(project, server, problem):
    project.config["mcp"] = {"srv": server}
    with pytest.raises(Exception, match=rf"dropstone\.json: mcp\.srv.*{problem}"):
        project.run()


def test_a_failing_server_costs_only_its_own_tools(project):
    add_server(project)
    project.config["mcp"] |= {
        "absent": {"command": ["no-such-program"]},
        "dead": {"command": ["sh", "-c", "echo TOKEN is not set >&2; exit 3"]},
        "mute": {"command": ["sleep", "120"], "timeout": 200},
        "babbler": {"command": ["yes"], "timeout": 200},
    }
    run = project.run(Call("srv_echo"))
    assert run.outputs == ["echo got {}"]
    assert "absent is not available. Cannot start it: No such file or directory: no-such-program" in run.alerts
    assert "dead is not available. It exited with status 3. Its last messages were:\nTOKEN is not set" in run.alerts
    assert all(f"{name} is not available. It did not start within 0.2 s" in run.alerts for name in ("mute", "babbler"))


def test_noise_stays_off_the_terminal(project):
    add_server(project, noisy=True)
    done = project.cli("run", "--auto", "Go.", steps=[Call("srv_echo")])
    assert done.returncode == 0 and "echo got" in json.dumps(project.model.requests[-1])
    assert done.stderr.count("srv prints text that is not MCP") == 1
    assert not any(it in done.stderr for it in ("log-line", "Traceback", "\x1b"))


def test_servers_start_together(project):
    add_server(project, "a", announce="a-began", wait_for="b-began")
    add_server(project, "b", announce="b-began", wait_for="a-began")
    assert {"a_echo", "b_echo"} <= offered(project.run()).keys()


@pytest.mark.anyio
async def test_a_slow_server_does_not_hold_up_work_and_joins_later(project, monkeypatch):
    monkeypatch.setattr("dropstone_plugins.bridges.mcp.hub.PATIENCE_SECONDS", 0)
    add_server(project, wait_for="go")
    async with project.open("First.", Call("mcp_call", name="srv_echo")) as (session, run):
        assert (await session.prompt("One.")).text == "First." and "srv is slow to start" in run.alerts
        project["go"] = ""
        await until(lambda: hub_of(session).catalog)
        await session.prompt("Two.")
    assert run.outputs == ["echo got {}"] and "srv_echo" in run.sent(1) and "srv_echo" not in offered(run, -1)


@pytest.mark.anyio
async def test_at_a_terminal_commands_do_not_wait_for_servers(project):
    add_server(project, wait_for="never")
    async with project.open(interactive=True) as (session, _):
        with anyio.fail_after(30):
            assert (await slash(session, "/mcp")).text == "srv  starting"


def test_another_plugin_may_ask_for_tools_while_the_session_opens(project):
    class Early:
        @hookimpl
        async def session_open(self, session):
            await session.tools()

    add_server(project)
    assert "srv_echo" in offered(project.run(plugins=[Early()]))


def test_a_crash_is_explained_and_the_next_call_starts_the_server_again(project):
    add_server(project, tools=[tool("spawn"), tool("crash"), tool("echo")])
    run = project.run(Call("srv_spawn"), Call("srv_crash"), Call("srv_echo"))
    assert "may have had its effect" in run.outputs[1] and "out of cheese" in run.outputs[1]
    assert "srv has stopped" in run.alerts and run.outputs[2] == "echo got {}" and not is_running(run.outputs[0])


@pytest.mark.anyio
async def test_a_call_times_out_unless_it_makes_progress(project, monkeypatch):
    monkeypatch.setattr("dropstone_plugins.bridges.mcp.server.REQUEST_SECONDS", 2)
    add_server(project, tools=[tool("hang"), tool("steps")])
    add_server(project, "busy", tools=[tool("steps")])
    results = {}

    async def call(name, **arguments):
        results[name] = await call_tool(session, ToolCall(name, name, json.dumps(arguments)))

    async with project.open() as (session, _), anyio.create_task_group() as tasks:
        tasks.start_soon(call, "srv_hang")
        await call("busy_steps", count=25, pause=0.1)
    assert (
        "No answer came within 2 s" in results["srv_hang"].output and results["busy_steps"].output == "all steps done"
    )


@pytest.mark.anyio
async def test_an_interrupt_cancels_the_call_and_keeps_the_server(project):
    add_server(project, tools=[tool("hang"), tool("echo")], log="log")
    async with project.open(Call("srv_hang"), Call("srv_echo")) as (session, run):
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(session.prompt, "One.")
            await until(lambda: b"tools/call" in (project["log"] or b""))
            session.interrupt()
        await session.prompt("Two.")
    assert run.outputs[1] == "echo got {}"
    assert project["log"].count(b"notifications/cancelled") == project["log"].count(b"initialize\n") == 1


def test_a_server_gets_its_own_environment_and_folder_but_no_provider_key(project):
    os.environ |= {"OPENAI_API_KEY": "hunter2", "PLAIN": "kept"}
    project["sub/file"] = ""
    add_server(project, settings={"environment": {"TOKEN": "t"}, "cwd": "sub"}, tools=[tool("about")])
    about = json.loads(project.run(Call("srv_about")).outputs[0])
    assert about["cwd"] == str(project.path / "sub") and "OPENAI_API_KEY" not in about["env"]
    assert (about["env"]["TOKEN"], about["env"]["PLAIN"]) == ("t", "kept")


@pytest.mark.anyio
async def test_subagents_share_the_servers(project):
    add_server(project, tools=[tool("about")])
    async with project.open() as (session, _):
        async with session.app.open_session(Options(), parent=session) as child:
            first = await call_tool(child, ToolCall("1", "srv_about", ""))
        second = await call_tool(session, ToolCall("2", "srv_about", ""))
    assert json.loads(first.output)["pid"] == json.loads(second.output)["pid"]


def test_no_process_is_left_at_exit(project):
    add_server(project, tools=[tool("spawn")], announce="pid")
    child = project.run(Call("srv_spawn")).outputs[0]
    assert not is_running(child) and not is_running(int(project["pid"]))


@pytest.mark.anyio
async def test_sigterm_ends_even_a_server_that_ignores_it(project):
    project.config["mcp"] = {"deaf": {"command": ["sh", "-c", "trap '' TERM; echo $$ > pid; exec sleep 120"]}}
    project.prepare()
    command = [*project.program, "mcp"]
    async with await anyio.open_process(
        command, cwd=project.path, env=project.env, stdin=subprocess.DEVNULL
    ) as program:
        await until(lambda: project["pid"])
        program.send_signal(signal.SIGTERM)
    assert program.returncode == 143 and not is_running(int(project["pid"]))


def test_an_untrusted_project_starts_no_server(project):
    project["dropstone.json"] = json.dumps({"mcp": {"srv": {"command": ["touch", "ran"]}}})
    done = project.cli("mcp")
    assert project["ran"] is None and "No MCP server" in done.stdout and "trust" in done.stderr


def test_the_subcommand_lists_servers(project):
    add_server(project, prompts=[{"name": "a"}, {"name": "b"}], resources={})
    project.config["mcp"] |= {"broken": {"command": ["false"]}, "off": {"enabled": False}}
    done = project.cli("mcp")
    assert done.returncode == 1 and not done.stderr
    assert done.stdout.splitlines() == [
        "srv     connected: 1 tool, 2 prompts, resources",
        "broken  not available. It exited with status 1.",
        "off     disabled",
    ]


@pytest.mark.anyio
async def test_restart_starts_a_new_process(project):
    add_server(project, announce="pid")
    async with project.open() as (session, _):
        await slash(session, "/mcp")
        before = int(project["pid"])
        assert (await slash(session, "/mcp restart srv")).text == "srv is connected: 1 tool."
        assert int(project["pid"]) != before and not is_running(before)
        with pytest.raises(Exception, match="Name an enabled MCP server: srv"):
            await slash(session, "/mcp restart other")


@pytest.mark.anyio
async def test_a_server_of_the_2026_protocol_alone_works_and_can_change_its_tools(project):
    project.config["mcp"] = {"new": {"command": [sys.executable, str(Path(__file__).with_name("mcp_modern.py"))]}}
    async with project.open(Call("new_grow"), Call("mcp_call", name="new_grown")) as (session, run):
        session.app.options = session.app.options._replace(max_steps=1)
        await session.prompt("One.")
        await until(lambda: "new_grown" in hub_of(session).catalog)
        await session.prompt("Two.")
    assert run.outputs == ["growing", "fully grown"] and not run.alerts
