from itertools import pairwise

import anyio
import pytest

from dropstone import Delta, Tool, ToolStarted, UserMessage, hookimpl
from dropstone.testing import Call, Raw
from dropstone.testing.model import chat_stream


class When:
    """Does something to the session at the first event of a kind."""

    def __init__(self, kind, action):
        self.kind, self.action = kind, action

    @hookimpl
    def ui_render(self, session, event):
        if isinstance(event, self.kind):
            self.kind = ()
            self.action(session)


def test_a_bug_is_found_fixed_and_checked(project):
    project["area.py"] = "def area(w, h):\n    return w + h\n"
    check = Call("bash", command="python3 -Bc 'import area; print(area.area(3, 4))'")
    fix = Call("edit", filePath="area.py", oldString="w + h", newString="w * h")
    run = project.run(check, Call("read", filePath="area.py"), fix, check, "Fixed.")
    assert "7" in run.outputs[0] and "12" in run.outputs[3] and run.outcome.text == "Fixed."


def test_each_request_extends_the_last_across_resume_and_modes(project):
    project.commit()
    requests = project.run(Call("bash", command="touch a")).requests
    requests += project.run(resume=True, agent="plan").requests + project.run(resume=True).requests
    for before, after in pairwise(requests):
        assert after["tools"] == before["tools"]
        assert after["messages"][: len(before["messages"])] == before["messages"]
    assert "mode is now build" in str(requests[-1])


def test_reads_run_together_and_other_calls_in_order(project):
    log = []

    async def step(name: str):
        log.append(f"+{name}")
        with anyio.fail_after(60):
            await anyio.sleep(0.01)
            while name == "a" and "-b" not in log:  # noqa: ASYNC110 - the first to start ends last
                await anyio.sleep(0.01)
        log.append(f"-{name}")
        return f"result-{name}"

    class Tools:
        @hookimpl
        def register_tools(self):
            return [Tool(step, "look", read_only=True, parallel=True), Tool(step, "change")]

    calls = [Call("look", name="a"), Call("look", name="b"), Call("change", name="c"), Call("change", name="d")]
    run = project.run(calls, plugins=[Tools()])
    assert set(log[:2]) == {"+a", "+b"} and log[4:] == ["+c", "-c", "+d", "-d"]
    sent = [message["content"] for message in run.requests[-1]["messages"] if message["role"] == "tool"]
    assert sent == [f"result-{name}" for name in "abcd"]


def test_a_correction_skips_the_remaining_calls(project):
    correct = When(ToolStarted, lambda session: session.inbox.append(UserMessage("other-way")))
    run = project.run([Call("bash", command="touch a"), Call("bash", command="touch b")], plugins=[correct])
    assert (project["a"], project["b"]) == (b"", None) and "Not run" in run.outputs[1]
    assert "other-way" in str(run.requests[1]["messages"][-1])


def test_an_interrupt_closes_every_call(project):
    calls = [Call("bash", command="sleep 100"), Call("bash", command="touch b")]
    run = project.run(calls, plugins=[When(ToolStarted, lambda session: session.interrupt())])
    assert run.outcome.status == "interrupted" and project["b"] is None
    assert [output.startswith("Interrupted") for output in run.outputs] == [True, True]


def test_an_interrupted_reply_keeps_what_was_shown(project):
    slow = Raw(chat_stream([{"content": "seen-part "}, {"content": "unseen-part"}]), pause=60)
    project.run(slow, plugins=[When(Delta, lambda session: session.interrupt())])
    sent = project.run(resume=True).sent()
    assert "seen-part" in sent and "unseen-part" not in sent


@pytest.mark.parametrize(
    ("answers", "status", "calls"), [([], "failed", 3), ([[["Stop"]]], "failed", 3), ([[["Continue"]]], "finished", 5)]
)
def test_three_identical_calls_ask_the_user(project, answers, status, calls):
    run = project.run(*[Call("bash", command="seq 100000")] * 5, answers=answers)
    assert (run.outcome.status, len(run.results)) == (status, calls)


def test_a_repeated_call_with_new_results_goes_on(project):
    assert project.run(*[Call("bash", command="echo x >> f; wc -l f")] * 4).outcome.status == "finished"


def test_the_step_limit(project):
    run = project.run(*(Call("bash", command=f"echo {n}") for n in range(5)), max_steps=2)
    assert len(run.requests) == 2 and "limit of 2 steps" in str(run.outcome.error)


def test_plan_mode_beats_every_rule(project):
    project.config["permission"] = "allow"
    project["a"] = "text"
    calls = [Call("read", filePath="a"), Call("bash", command="touch b"), Call("write", filePath="b", content="")]
    run = project.run(*calls, agent="plan")
    assert [result.error for result in run.results] == [False, True, True] and project["b"] is None


def test_switching_to_plan_during_an_approval_stops_the_call(project):
    class Switches:
        @hookimpl(tryfirst=True)
        async def permission_approve(self, input):
            app = input.session.app
            input.session.agent = await app.choose("register_agents", "plan", app=app)
            return True

    assert "read-only" in project.run(Call("bash", command="touch b"), plugins=[Switches()]).outputs[0]
    assert project["b"] is None


def test_a_project_that_was_moved_is_not_made_anew(project):
    def move_then_write(_):
        project.path.rename(project.path.with_name("moved"))
        return Call("write", filePath="a", content="x")

    run = project.run(move_then_write)
    assert "moved or deleted" in str(run.outcome.error) and not project.path.exists()
