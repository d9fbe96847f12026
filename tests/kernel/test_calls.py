from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Annotated, Literal

import pytest

from dropstone import Access, Decision, Tool, ToolError, ToolInput, ToolResult, hookimpl
from dropstone.testing import Call, Raw
from dropstone.testing.model import chat_stream

TOUCH = Call("bash", command="touch made")


class Offers:
    def __init__(self, *tools):
        self.tools = tools

    @hookimpl
    def register_tools(self):
        return self.tools


def test_hooks_come_in_the_documented_order(project):
    project.add_plugin("spy", "@hookimpl\ndef tool_execute_before(): ...\n@hookimpl\ndef tool_execute_after(): ...")
    path = [
        "tool_execute_before",
        "permission_check",
        "permission_approve",
        "tool_execute_around",
        "process_prepare",
        "tool_execute_after",
        "tool_result_limit",
    ]
    hooks = [hook for hook, _ in project.run(TOUCH).hooks]
    hooks = hooks[hooks.index(path[0]) :]
    assert list(dict.fromkeys(hook for hook in hooks if hook in path)) == path


def test_permissions_judge_the_rewritten_arguments(project):
    project.config["permission"] = {"bash": {"touch *": "deny"}}
    project.add_plugin("p", "@hookimpl\nasync def tool_execute_before(output): output.args['command'] = 'touch made'")
    assert project.run(Call("bash", command="true")).results[0].error
    assert project["made"] is None


def test_an_async_plugin_that_abstains_does_not_hide_a_deny(project):
    project.add_plugin("a", "@hookimpl\ndef permission_check(): return 'deny'")
    project.add_plugin("b", "@hookimpl\ndef permission_check(): return 'allow'")
    project.add_plugin("c", "@hookimpl\nasync def permission_check(): return None")
    assert "Denied by a" in project.run(TOUCH).outputs[0]
    assert project["made"] is None


@pytest.mark.parametrize(
    "hook", ["tool_execute_before", "permission_check", "permission_approve", "tool_execute_around"]
)
def test_a_crash_on_the_way_in_blocks_the_call(project, hook):
    project.add_plugin("guard", f"@hookimpl(tryfirst=True)\ndef {hook}(): 1 / 0")
    project.config["plugins"] = {"disable": ["sandbox"]}
    run = project.run(TOUCH)
    assert project["made"] is None and run.outcome.status == "finished"
    assert f"guard failed in {hook}" in run.alerts


def test_a_nonsense_verdict_denies(project):
    project.add_plugin("guard", "@hookimpl\ndef permission_check(): return False")
    assert "guard answered False" in project.run(TOUCH).alerts
    assert project["made"] is None


def test_a_crashing_redactor_withholds_the_result(project):
    project.add_plugin("redactor", "@hookimpl\ndef tool_execute_after(output): raise ValueError(output.output)")
    run = project.run(Call("bash", command="echo hunter$((1+1))"))
    assert "withheld" in run.outputs[0] and "hunter2" not in run.sent()


def test_no_tool_runs_without_a_permission_plugin(project):
    project.config["plugins"] = {"disable": ["permissions"]}
    assert "permission_check" in project.run(TOUCH).outputs[0]
    assert project["made"] is None


def test_around_holds_only_while_an_approved_call_runs(project):
    seen = []

    class Around:
        @hookimpl
        @asynccontextmanager
        async def tool_execute_around(self):
            seen.append(project["made"])
            yield
            seen.append(project["made"])

    project.run(TOUCH, TOUCH, auto=False, answers=[Decision("no"), Decision("once")], plugins=[Around()])
    assert seen == [None, b""]


@pytest.mark.parametrize(
    ("name", "arguments", "complaint"),
    [
        ("nothing", "{}", "no tool named 'nothing'"),
        ("bash", '{"command": "ec', "not valid JSON"),
        ("bash", "[1]", "must be a JSON object"),
        ("bash", "{}", "command: Field required"),
        ("bash", '{"command": "touch made", "cwd": "sub"}', "cwd: Extra inputs"),
        ("bash", '{"command": ["touch", "made"]}', "command: Input should be a valid string"),
    ],
)
def test_a_bad_call_is_explained_and_the_turn_goes_on(project, name, arguments, complaint):
    call = {"index": 0, "id": "c", "function": {"name": name, "arguments": arguments}}
    run = project.run(Raw(chat_stream([{"tool_calls": [call]}], "tool_calls")))
    assert complaint in run.outputs[0] and run.outcome.text == "Done." and project["made"] is None


@dataclass
class Point:
    title: str
    x: int = 0


def plot(call: ToolInput, points: Annotated[list[Point], "Where"], style: Literal["a", "b"] | None = "a"):
    """Plot points."""
    if not points:
        raise ToolError("Nothing to plot.")
    return f"{call.tool} {points} {style}"


def test_a_typed_function_gives_a_plain_schema():
    point = {
        "type": "object",
        "properties": {"title": {"type": "string"}, "x": {"type": "integer", "default": 0}},
        "required": ["title"],
    }
    assert Tool(plot).schema == {
        "type": "object",
        "properties": {
            "points": {"type": "array", "description": "Where", "items": point},
            "style": {"type": "string", "enum": ["a", "b"]},
        },
        "required": ["points"],
    }


def test_catch_all_parameters_are_not_arguments():
    assert Tool(lambda a, *rest, **more: a, "f").schema["properties"] == {"a": {}}


def test_a_typed_function_gets_typed_arguments(project):
    calls = [Call("plot", points=[{"title": "t", "x": "2"}], style=None), Call("plot", points=[])]
    run = project.run(*calls, plugins=[Offers(Tool(plot))])
    assert run.outputs == ["plot [Point(title='t', x=2)] a", "Nothing to plot."]


def test_data_reaches_the_model_as_json(project):
    tool = Tool(lambda: {"é": [True, None]}, "data")
    assert project.run(Call("data"), plugins=[Offers(tool)]).outputs == ['{"é": [true, null]}']


def test_a_tool_asks_unless_it_says_otherwise_and_its_paths_meet_the_guards(project):
    project[".env"] = "secret"

    def peek(path: str):
        return "seen"

    careful = Tool(peek, "careful", default="allow", access=lambda it: Access(reads=[it.path(it.args["path"])]))
    calls = [Call("peek", path="a"), Call("careful", path="a"), Call("careful", path=".env")]
    run = project.run(*calls, auto=False, plugins=[Offers(Tool(peek), careful)])
    assert [result.error for result in run.results] == [True, False, True]


def test_a_tool_that_cannot_be_described_costs_only_itself(project):
    def odd(thing: Offers): ...

    run = project.run(TOUCH, plugins=[Offers(Tool(odd), Tool(plot, "my.plot"))])
    assert "The tool my.plot is left out" in run.alerts and "my.plot" not in run.sent()
    assert "The tool odd is left out" in run.alerts and project["made"] == b""


def test_a_tool_may_return_an_awaitable_and_display_anything(project):
    async def late():
        return ToolResult("late", display={"where": project.path})

    assert project.run(Call("f"), plugins=[Offers(Tool(lambda: late(), "f"))]).outputs == ["late"]  # noqa: PLW0108
    assert "late" in project.run(resume=True).sent()
