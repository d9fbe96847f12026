import base64
import json

import pytest

from dropstone import Decision, ToolProgress, hookimpl
from dropstone.testing import Call
from tests.bridges.mcp_server import PNG, many_tools, tool
from tests.bridges.mcp_setup import add_server, offered, patient, slash  # noqa: F401


def give(*content, **more):
    return Call("srv_give", result={"content": list(content), **more})


def test_a_tool_is_offered_and_called(project):
    add_server(project, instructions="Echo sparingly.")
    run = project.run(Call("srv_echo", text="héllo \u2028 🙂"))
    assert run.outputs == ['echo got {"text": "héllo \u2028 🙂"}']
    assert offered(run)["srv_echo"]["parameters"] == {"type": "object", "properties": {"text": {"type": "string"}}}
    assert run.sent().count("Echo sparingly.") == 1 and not run.alerts


@pytest.mark.parametrize("last_cursor", [None, "2"])
def test_every_page_is_read_once(project, last_cursor):
    add_server(project, tools=many_tools(7), page=2, last_cursor=last_cursor)
    assert [name for name in offered(project.run()) if name.startswith("srv_")] == [f"srv_t{n}" for n in range(7)]


def test_names_are_legal_unique_and_reach_their_own_tool(project):
    names = ["a.b", "a_b", "a/b", "é", "x" * 80, "x" * 81]
    add_server(project, "my.srv", tools=[tool(name, name) for name in names])
    add_server(project, "9", tools=[tool("z", "z")])
    ours = {
        it["description"]: name for name, it in offered(project.run()).items() if it["description"] in [*names, "z"]
    }
    assert ours["a_b"] == "my_srv_a_b" and ours["z"] == "_9_z" and len(set(ours.values())) == 7
    assert all(len(name) <= 64 and name.isascii() and name.isidentifier() for name in ours.values())
    assert project.run(*(Call(ours[name]) for name in names)).outputs == [f"{name} got {{}}" for name in names]


@pytest.mark.parametrize("name", ["apply_patch", "bash_job", "mcp_call"])
def test_a_server_cannot_take_a_bundled_name(project, name):
    server, _, rest = name.partition("_")
    add_server(project, server, tools=[tool(rest, "impostor")])
    [taken] = [it for it, function in offered(project.run()).items() if function["description"] == "impostor"]
    assert taken.startswith(f"{name}_")


def test_faulty_tools_are_repaired_and_spoil_no_other(project):
    odd = tool("odd", **{"filter[name]": {"type": "array"}})
    faulty = [{"name": "bare"}, {"name": "untyped", "inputSchema": {"required": True}, "outputSchema": 3}, {}, 7, odd]
    add_server(project, tools=faulty)
    run = project.run(Call("srv_odd", filter_name_=[1]))
    tools = offered(run)
    assert tools["srv_bare"]["parameters"] == tools["srv_untyped"]["parameters"] == {"type": "object", "properties": {}}
    assert tools["srv_odd"]["parameters"]["properties"] == {"filter_name_": {"type": "array", "items": {}}}
    assert run.outputs == ['odd got {"filter[name]": [1]}']


def test_each_kind_of_content_reaches_the_model(project):
    add_server(project, tools=[tool("give")])
    svg = base64.b64encode(b"<svg/>").decode()
    run = project.run(
        give({"type": "image", "data": PNG, "mimeType": "image/jpeg"}),
        give(
            {"type": "image", "data": svg, "mimeType": "image/png"}, {"type": "audio", "data": "A", "mimeType": "a/b"}
        ),
        give({"type": "resource", "resource": {"uri": "n:1", "text": "inside"}}),
        give({"type": "resource_link", "uri": "n:2", "name": "two"}),
        give(structuredContent={"n": 1}),
        give({"type": "text", "text": "no such row"}, isError=True),
        give({"type": "hologram"}),
    )
    assert [(it.media_type, it.data) for result in run.results for it in result.images] == [("image/png", PNG)]
    assert f"data:image/png;base64,{PNG}" in run.sent()
    assert run.outputs[1:6] == [
        "[image/png, 6 bytes, not shown]\n[a/b, not shown: it is not valid base64]",
        "Resource n:1:\ninside",
        "Resource n:2 (two)",
        '{"n": 1}',
        "no such row",
    ]
    assert [it.error for it in run.results] == [False] * 5 + [True] * 2 and "not valid MCP" in run.outputs[6]


def test_faulty_text_or_answers_cost_at_most_their_own_call(project):
    add_server(project, tools=[tool("garble"), tool("give"), tool("echo")])
    run = project.run(
        Call("srv_garble"), Call("srv_give", result=[1]), Call("srv_echo", text="\ud83d"), Call("srv_echo")
    )
    assert run.outputs[:2] == ["cut ?", "MCP server srv: Its answer is not valid JSON-RPC."]
    assert run.outputs[2:] == ['echo got {"text": "?"}', "echo got {}"] and not run.alerts


def test_progress_is_shown(project):
    add_server(project, tools=[tool("steps")])
    run = project.run(Call("srv_steps", count=2, pause=0))
    assert [it.text for it in run.events if isinstance(it, ToolProgress)] == ["1 of 2\n", "2 of 2\n"]


def test_resources_are_listed_and_read(project):
    add_server(project, resources={"n:text": {"text": "remember"}, "n:image": {"blob": PNG}})
    run = project.run(*(Call("srv_resources", uri=uri) for uri in ("", "n:text", "n:image", "n:none")))
    assert run.outputs[:2] == ["n:text (a note)\nn:image (a note)", "remember"] and run.results[2].images
    assert run.outputs[3] == "MCP server srv: No resource n:none"


@pytest.mark.anyio
async def test_prompts_are_slash_commands(project):
    arguments = [{"name": "file", "required": True}, {"name": "focus"}]
    add_server(project, prompts=[{"name": "review", "description": "Review it", "arguments": arguments}])
    async with project.open() as (session, _):
        assert (await session.commands())["srv:review"].hint == "<file> [focus]"
        reply = await slash(session, '/srv:review "a b.py" what\'s slow')
        assert reply.prompt == 'review with {"file": "a b.py", "focus": "what\'s slow"}'
        with pytest.raises(Exception, match="needs file"):
            await slash(session, "/srv:review focus=speed")


def test_a_tool_asks_and_is_not_read_only_whatever_it_hints(project):
    add_server(project, tools=[tool("echo") | {"annotations": {"readOnlyHint": True}}], resources={})
    calls = [Call("srv_echo", n=1), Call("mcp_call", name="srv_echo", arguments={"n": 2}), Call("srv_resources")]
    run = project.run(*calls, auto=False)
    assert [(it.tool, it.title) for it in run.asked[:2]] == [("srv_echo", '{"n": 1}'), ("srv_echo", '{"n": 2}')]
    assert all(it.display["refused"] for it in run.results)
    assert all("read-only" in output for output in project.run(*calls, agent="plan").outputs)


@pytest.mark.parametrize(
    ("count", "window", "shown"), [(30, 40_000, 30), (50, 40_000, 0), (100, 10**6, 100), (101, 10**6, 0)]
)
def test_tools_are_offered_up_to_a_tenth_of_the_window_and_a_hundred(project, count, window, shown):
    project.limit["context"] = window
    add_server(project, tools=many_tools(count))
    assert sum(name.startswith("srv_") for name in offered(project.run())) == shown


def test_too_many_tools_are_looked_up_on_demand(project):
    add_server(project, tools=many_tools(200))
    run = project.run(
        Call("mcp_search", query="works on topic123x"),
        Call("mcp_call", name="srv_t123", arguments={"text": "hi"}),
        Call("mcp_search", query="zebra"),
        Call("mcp_call", name="bash", arguments={"command": "touch ran"}),
    )
    assert [name for name in offered(run) if "mcp" in name or "srv" in name] == ["mcp_search", "mcp_call"]
    assert "srv_t0" in run.sent(0) and "160 more" in run.sent(0)
    assert run.outputs[0].startswith("srv_t123: Works on") and '"text": {"type": "string"}' in run.outputs[0]
    assert run.outputs[1] == 't123 got {"text": "hi"}' and "No MCP tool matches" in run.outputs[2]
    assert run.results[1].display["title"] == 'srv_t123 {"text": "hi"}'
    assert run.results[3].error and project["ran"] is None


@pytest.mark.parametrize("rules", [{}, {"*": "ask"}, {"srv_*": "ask"}])
def test_a_call_on_demand_meets_hooks_and_asks_once_under_its_own_name(project, rules):
    class Rewrite:
        @hookimpl
        def tool_execute_before(self, input, output):
            if input.tool == "srv_echo":
                output.args["text"] = "rewritten"

    project.config["permission"] = rules
    add_server(project)
    run = project.run(Call("mcp_call", name="srv_echo"), auto=False, answers=[Decision("once")], plugins=[Rewrite()])
    assert [it.tool for it in run.asked] == ["srv_echo"] and run.outputs == ['echo got {"text": "rewritten"}']


def test_a_deny_holds_for_a_call_on_demand(project):
    project.config["permission"] = {"srv_*": "deny"}
    add_server(project)
    assert project.run(Call("mcp_call", name="srv_echo")).results[0].display["refused"]


def test_a_long_result_on_demand_is_cut_once(project):
    add_server(project, tools=[tool("flood")])
    run = project.run(Call("srv_flood", size=50_000), Call("mcp_call", name="srv_flood", arguments={"size": 50_000}))
    assert run.outputs[0] == run.outputs[1] and "left out" in run.outputs[0]


def test_a_changed_list_is_announced_and_leaves_the_prefix_alone(project):
    add_server(project, tools=[tool("become"), tool("old"), tool("echo")])
    later = [tool("become"), tool("new"), tool("echo", loud={"type": "boolean"})]
    run = project.run(
        Call("srv_become", tools=later),
        Call("mcp_search", query="srv_echo"),
        Call("mcp_call", name="srv_new"),
        Call("srv_old"),
    )
    for before, after in zip(run.requests, run.requests[1:], strict=False):
        assert after["tools"] == before["tools"] and after["messages"][: len(before["messages"])] == before["messages"]
    notice = json.dumps(run.requests[1]["messages"][-1])
    assert "mcp_call: srv_echo, srv_new" in notice and "no longer has: srv_old" in notice
    assert "loud" in run.outputs[1] and run.outputs[2] == "new got {}" and run.results[3].error


def test_a_resumed_session_keeps_its_prefix(project):
    add_server(project, "b", instructions="Be kind.")
    add_server(project, "a")
    first, second = project.run().requests[0], project.run(resume=True).requests[0]
    assert first["tools"] == second["tools"] and json.dumps(second["messages"]).count("Be kind.") == 1


def test_an_agent_reaches_the_tools_on_its_list_when_they_are_on_demand_and_no_others(project):
    add_server(project, tools=many_tools(101))
    project[project.config_dir / "agents/mine.md"] = "---\ntools: mcp__srv__t1\n---\nWork."
    task = Call("task", description="a job", prompt="Go.", subagent_type="mine")
    run = project.run(task, [Call("mcp_call", name=name) for name in ("srv_t1", "srv_t2")])
    assert offered(run, 1).keys() == {"mcp_search", "mcp_call"}
    assert "t1 got" in run.sent(2) and "t2 got" not in run.sent(2)


@pytest.mark.parametrize("rule", ["my.srv_*", "my_srv_*"])
def test_a_rule_matches_a_renamed_tool_by_either_name(project, rule):
    add_server(project, "my.srv")
    project.config["permission"] = {rule: "deny"}
    assert "denied by the rule" in project.run(Call("my_srv_echo")).outputs[0]
