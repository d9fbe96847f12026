import json
import threading

import anyio
import pytest

from dropstone import Decision, ToolStarted, TurnFinished, TurnStarted, UserMessage, hookimpl
from dropstone.testing import Call, Raw
from dropstone.testing.model import chat_stream

WRITE = Call("write", filePath="made", content="x")


def task(agent="general", prompt="child-words"):
    return Call("task", description="a job", prompt=prompt, subagent_type=agent)


def offered(request):
    return {tool["function"]["name"]: tool for tool in request["tools"]}


def test_the_child_has_its_own_context(project):
    project["a.txt"] = "bulky-content"
    run = project.run(task("explore"), Call("read", filePath="a.txt"), "the-report", prompt="parent-words", auto=False)
    assert "parent-words" not in run.sent(1) and "child-words" in run.sent(1) and "bulky-content" in run.sent(2)
    assert run.outputs == ["the-report"] and "bulky-content" not in run.sent() and not run.asked
    assert "read" in offered(run.requests[1]) and not {"task", "write", "bash"} & offered(run.requests[1]).keys()
    assert "parent-words" in project.run(resume=True).sent()


def test_definitions_stay_small(project):
    tools = offered(project.run().requests[0])
    sizes = {name: len(json.dumps(tools[name], separators=(",", ":"))) for name in ("task", "skill")}
    assert sizes["task"] <= 600 and sizes["skill"] <= 230


@pytest.mark.parametrize(("main", "child"), [("build", "explore"), ("plan", "general")])
def test_read_only_holds_in_the_child(project, main, child):
    project.config["permission"] = "allow"
    run = project.run(task(child), WRITE, agent=main)
    assert project["made"] is None and "read-only, so write cannot run" in run.sent(2)


def test_a_child_cannot_delegate(project):
    assert "no tool named 'task'" in project.run(task(), task()).sent(2)


def test_approvals_reach_the_user_and_cover_the_parent(project):
    run = project.run(
        task(), WRITE, "ok", Call("write", filePath="b", content="y"), auto=False, answers=[Decision("session")]
    )
    assert [it.tool for it in run.asked] == ["write"] and (project["made"], project["b"]) == (b"x", b"y")


def test_rules_choose_subagents(project):
    project.config["permission"] = {"task": {"general": "deny"}}
    run = project.run(task(), task("explore"), "the-report")
    assert run.results[0].error and run.outputs[1] == "the-report"


def test_failures_are_results(project):
    refusal = Raw('{"error": {"message": "the-cause"}}', 400)
    run = project.run(task("plan"), task(prompt=" "), task(), refusal)
    assert all(it.error for it in run.results) and run.outcome.status == "finished"
    assert "general, explore" in run.outputs[0] and "empty" in run.outputs[1] and "the-cause" in run.outputs[2]


def test_readers_run_together(project):
    both = threading.Barrier(2, timeout=60)

    def meet(request):
        both.wait()
        return "first-report" if "first-job" in str(request) else "second-report"

    run = project.run([task("explore", "first-job"), task("explore", "second-job")], meet, meet)
    answers = [it["content"] for it in run.requests[-1]["messages"] if it["role"] == "tool"]
    assert answers == ["first-report", "second-report"]


def test_writers_run_in_turn(project):
    run = project.run([task(), task()])
    turns = [type(it) for it in run.events if isinstance(it, TurnStarted | TurnFinished)]
    assert turns[1:-1] == [TurnStarted, TurnFinished] * 2


@pytest.mark.anyio
async def test_interrupting_stops_the_child_and_keeps_its_cost(project):
    class Escape:
        @hookimpl
        def ui_render(self, session, event):
            if isinstance(event, ToolStarted) and event.tool == "bash":
                session.root.interrupt()

    with anyio.fail_after(60):
        async with project.open(task(), Call("bash", command="sleep 600"), plugins=[Escape()]) as (session, run):
            assert (await session.prompt("Go.")).status == "interrupted"
            assert session.history.usage.output == 10 and run.results[0].error
    async with project.open(resume=True) as (session, _):
        assert session.history.usage.output == 10


def test_cost_is_counted_once(project):
    done = project.cli("run", "--format", "json", "Go.", steps=[task()])
    assert json.loads(done.stdout.splitlines()[-1])["usage"]["output"] == 15


def test_undo_covers_the_childs_work(project):
    project.run(task(), WRITE)
    assert project["made"] == b"x" and project.cli("undo").returncode == 0 and project["made"] is None


def test_a_report_that_was_cut_off_says_so(project):
    run = project.run(task(), Raw(chat_stream([{"content": "The callers are a, b"}], "length")))
    assert run.outputs == ["The callers are a, b\n[Cut off at its output limit.]"]


def test_a_correction_reaches_the_working_subagent_and_then_its_parent(project):
    class Corrects:
        @hookimpl
        def ui_render(self, session, event):
            if isinstance(event, ToolStarted) and event.tool == "bash":
                session.root.inbox.append(UserMessage("write-nothing"))

    steps = [task(), [Call("bash", command="true"), WRITE], Call("glob", pattern="*"), "the-report"]
    run = project.run(*steps, plugins=[Corrects()])
    assert project["made"] is None and run.outputs == ["the-report"] and "subagent has your message" in run.alerts
    assert [run.sent(n).count("write-nothing") for n in range(5)] == [0, 0, 1, 1, 1]
    assert run.requests[4]["messages"][-1] == {"role": "user", "content": "write-nothing"}
