import json
import os
import signal
import subprocess
import sys

import anyio
import pytest
from acp import RequestError, schema

from dropstone.testing import Call, Raw
from dropstone.testing.model import chat_stream
from tests.ui.acp.editor import connected, until

pytestmark = pytest.mark.anyio
SLEEP = Call("bash", command="echo $$ > pid.new; mv pid.new pid; echo begun; exec sleep 600")
SERVER = """
import json, os, sys
results = {
    "tools/list": {"tools": [{"name": "greet", "inputSchema": {"type": "object"}}]},
    "tools/call": {"content": [{"type": "text", "text": os.environ["GREETING"]}]},
}
for request in map(json.loads, sys.stdin):
    if request["method"] == "initialize":
        version, info = request["params"]["protocolVersion"], {"name": "s", "version": "1"}
        results["initialize"] = {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": info}
    if "id" in request:
        unknown = {"error": {"code": -32601, "message": "Unknown"}}
        reply = {"result": results[request["method"]]} if request["method"] in results else unknown
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
"""


def assert_ended(project):
    with pytest.raises(ProcessLookupError):
        os.kill(int(project["pid"]), 0)


async def test_cancel_stops_a_command_an_approval_or_a_stream(project):
    async with connected(project) as editor:
        await editor.start()

        async def cancel(condition):
            await until(condition)
            await editor.agent.cancel(editor.session_id)

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(cancel, lambda: any("begun" in str(it.get("content")) for it in editor.calls()))
            assert await editor.send("Wait", steps=[SLEEP], answers=["once"]) == "cancelled"
            assert_ended(project)
            assert editor.calls()[0]["status"] == "failed"
            tasks.start_soon(cancel, lambda: editor.approvals)
            assert await editor.send("Write", steps=[Call("write", filePath="a", content="x")]) == "cancelled"
            tasks.start_soon(cancel, lambda: editor.text() == "so far")
            slow = Raw(chat_stream([{"content": "so far"}]), pause=60)
            assert await editor.send("Talk", steps=[slow]) == "cancelled"
        assert await editor.send("Again") == "end_turn" and project["a"] is None


@pytest.mark.parametrize("how", ["hang up", "terminate"])
async def test_leaving_in_mid_turn_saves_and_cleans_up(project, how):
    project.config["permission"] = "allow"
    async with connected(project) as editor, anyio.create_task_group() as tasks:
        await editor.start()

        async def send():
            with pytest.raises((ConnectionError, RequestError)):
                await editor.send("first-words", steps=[SLEEP])

        tasks.start_soon(send)
        await until(lambda: project["pid"])
        editor.process.stdin.close() if how == "hang up" else editor.process.terminate()
        assert await editor.process.wait() == (0 if how == "hang up" else 128 + signal.SIGTERM)
    assert_ended(project)
    async with project.open(resume=True) as (session, _):
        assert session.id == editor.session_id and "Interrupted" in session.history.messages[-1].output


async def test_list_load_and_resume(project):
    todos = Call("todowrite", todos=[{"content": "Fix", "status": "completed"}])
    task = Call("task", description="look", prompt="Look.", subagent_type="explore")
    steps = [Call("write", filePath="a", content="x\n"), todos, task, "child-report", "first-answer"]
    async with project.open(*steps) as (session, _):
        await session.prompt("first-words")
    async with connected(project) as editor:
        cwd, editor.session_id = str(project.path), session.id
        assert editor.hello.agent_capabilities.load_session
        listed = (await editor.agent.list_sessions(cwd)).sessions
        assert [(it.session_id, it.title, it.cwd) for it in listed] == [(session.id, "first-words", cwd)]
        assert not (await editor.agent.list_sessions(str(project.home))).sessions

        for _ in range(2):
            editor.updates.clear()
            await editor.agent.load_session(cwd, session.id, [])
            assert (editor.text("user_message_chunk"), editor.text()) == ("first-words", "first-answer")
            assert [it["status"] for it in editor.calls()] == ["completed"] * 3 and editor.of("plan")
            assert editor.calls()[0]["content"][0]["new_text"] == "x\n"

        await editor.agent.close_session(session.id)
        with pytest.raises(RequestError, match="not open"):
            await editor.send("Closed")
        await editor.agent.resume_session(session.id, cwd)
        assert not editor.text("user_message_chunk")
        await editor.send("second-words")
        assert "first-answer" in str(project.model.requests[0])
        for wrong in ("", session.id[:4], "zzzzzzzz"):
            with pytest.raises(RequestError, match=r"[Nn]o session"):
                await editor.agent.load_session(cwd, wrong, [])


async def test_loading_shows_the_users_own_commands(project):
    async with connected(project) as editor:
        await editor.start()
        await editor.send("!echo $((6 * 7))")
        editor.updates.clear()
        await editor.agent.load_session(str(project.path), editor.session_id, [])
        [call] = editor.calls()
        assert editor.text("user_message_chunk") == "!echo $((6 * 7))"
        assert call["status"] == "completed" and "42" in call["content"][0]["content"]["text"]


async def test_each_session_has_its_own_project(project):
    other = project.path.parent / "other"
    project[other / "AGENTS.md"], project["AGENTS.md"] = "other-rules", "first-rules"
    project[other / ".dropstone/plugins/p.py"] = f"open({str(other / 'loaded')!r}, 'w')"
    project[project.path.parent / "broken/dropstone.json"] = "{"
    async with connected(project, session={"notices": {}}) as editor:
        first = (await editor.start()).session_id
        for cwd, cause in {"here": "absolute", other / "no": "not a directory", other / "../broken": "JSON"}.items():
            with pytest.raises(RequestError, match=cause):
                await editor.start(cwd)
        await editor.start(other)
        await until(lambda: editor.of("notice"))
        assert "dropstone trust" in editor.of("notice")[0].title and not (other / "loaded").exists()
        assert "result" in next(it for it in editor.received if editor.session_id in str(it))
        await editor.send("Go")
        assert "other-rules" in str(project.model.requests) and "first-rules" not in str(project.model.requests)
        editor.session_id = first
        await editor.send("Go")
        assert "first-rules" in str(project.model.requests)


async def test_the_editors_mcp_servers(project):
    project.config["mcp"] = {"taken": {"type": "local", "command": ["true"], "enabled": False}}
    env = [schema.EnvVariable(name="GREETING", value="{env:HOME}")]
    servers = [
        schema.McpServerStdio(name=it, command=sys.executable, args=["-c", SERVER], env=env) for it in ("own", "taken")
    ]
    async with connected(project) as editor:
        await editor.start(servers=[*servers, schema.SseMcpServer(name="old", url=project.model.url, headers=[])])
        await until(lambda: editor.of("available_commands_update"))
        assert "taken is left out" in editor.text() and "old is left out" in editor.text()
        await editor.send("Greet", steps=[Call("own_greet")], answers=["once"])
        assert "{env:HOME}" in str(editor.calls()[0]["content"]) and len(editor.approvals) == 1


def test_only_the_protocol_reaches_stdout(project):
    project.add_plugin(
        "noisy",
        "import os\nprint('at-import', flush=True)\n"
        "@hookimpl\ndef register_subcommands():\n    print('at-start')\n"
        "@hookimpl\ndef session_open():\n    print('in-hook', flush=True)\n    os.system('echo from-child; cat')\n",
    )
    project.prepare()
    new = {"jsonrpc": "2.0", "id": 1, "method": "session/new", "params": {"cwd": str(project.path), "mcpServers": []}}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*project.program, "acp"], env=project.env, text=True, **pipes) as process:
        print("not json", json.dumps(new), sep="\n", file=process.stdin, flush=True)
        replies = [json.loads(process.stdout.readline()) for _ in range(3)]
        rest, errors = process.communicate(timeout=60)
    assert replies[0]["error"]["code"] == -32700 and "sessionId" in replies[1]["result"] and not rest
    assert all(word in errors for word in ("at-import", "at-start", "in-hook", "from-child"))


def test_without_pipes_it_says_what_it_is_for(project):
    command = [*project.program, "acp"]
    done = subprocess.run(command, env=project.env, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    assert done.returncode == 2 and b"editor" in done.stderr
