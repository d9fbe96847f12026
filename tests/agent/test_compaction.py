import json
import tracemalloc
from itertools import pairwise

import anyio
import pytest

from dropstone import Compaction, DropstoneError, Logged, Notice, Tool, hookimpl
from dropstone.testing import Call, Raw

OVERFLOW = Raw('{"error": {"code": "context_length_exceeded", "message": "maximum context length is 9 tokens"}}', 400)


def bulky(count):
    return [Call("bash", command=f"seq {n}0000 {n}1000") for n in range(1, count + 1)]


def compactions(run):
    return [it.entry for it in run.events if isinstance(it, Logged) and isinstance(it.entry, Compaction)]


def test_what_matters_outlives_compaction(project):
    project.limit["context"] = 20_000
    project["AGENTS.md"], project["sub/AGENTS.md"] = "root-rule", "nested-rule"
    todo = Call("todowrite", todos=[{"content": "the-todo", "status": "pending"}])
    run = project.run(todo, Call("read", filePath="sub"), *bulky(20), prompt="Leave  vendor/ alone, s'il te plaît.")
    assert len(compactions(run)) > 1 and max(len(json.dumps(it)) for it in run.requests) < 20_000 * 4
    kept = ["Leave  vendor/ alone, s'il te plaît.", "root-rule", "nested-rule", "the-todo", "A summary.", "201000"]
    assert [fact for fact in kept if fact not in run.sent()] == []
    assert "tools" not in project.model.asides[0]
    assert project.run(resume=True).requests[0]["messages"][:-2] == run.requests[-1]["messages"]
    assert "\n10500\n" in project.cli("session", "export", run.session_id).stdout


@pytest.mark.parametrize("summary", ["", Raw('{"error": {"message": "no"}}', 400), OVERFLOW])
def test_a_failed_summary_replaces_nothing(project, summary):
    project.limit["context"], project.model.aside = 20_000, summary
    run = project.run(*bulky(12))
    assert project.model.asides and not compactions(run) and "context_compact" in run.alerts
    assert "10500" in run.sent() and run.outcome.status == "finished"


def test_after_an_overflow_the_request_is_smaller(project):
    run = project.run(*bulky(3), OVERFLOW)
    assert run.outcome.text == "Done." and len(run.sent(-1)) < len(run.sent(-2))


def test_endless_overflow_stops_and_the_session_goes_on(project):
    run = project.run(*bulky(3), *[OVERFLOW] * 50)
    assert "could not be made to fit" in str(run.outcome.error)
    sizes = [len(json.dumps(request)) for request in run.requests[3:]]
    assert 1 < len(sizes) <= 4 and all(after < before for before, after in pairwise(sizes))
    assert project.run(resume=True).outcome.text == "Done."


def test_a_prompt_too_large_is_never_cut_and_does_not_spoil_the_session(project):
    project.limit["context"] = 20_000

    def strict(request):
        return OVERFLOW if len(json.dumps(request)) > 80_000 else "Fits."

    assert project.run(*[strict] * 5, prompt="word " * 30_000).outcome.status == "failed"
    run = project.run(*[strict] * 5, prompt="short-prompt", resume=True)
    assert run.outcome.text == "Fits." and "short-prompt" in run.sent()


@pytest.mark.parametrize("brings_a_notice", [[], [Call("read", filePath="sub")]])
def test_results_not_yet_read_are_cut_rather_than_dropped(project, brings_a_notice):
    project.limit["context"], project["sub/AGENTS.md"] = 20_000, "nested-rule"
    run = project.run(bulky(12) + brings_a_notice)
    assert len(compactions(run)) == 1 and all(f"{n}1000" in run.sent() for n in range(1, 13))


def test_large_calls_count_though_the_server_reports_few_output_tokens(project):
    project.limit["context"] = 24_000
    run = project.run(*(Call("write", filePath=f"f{n}", content="x y " * 8000) for n in range(5)))
    assert max(len(json.dumps(it)) for it in run.requests) < 24_000 * 4


def test_another_plugin_can_compact_and_a_failing_one_is_passed_over(project):
    class Mine:
        @hookimpl
        def context_compact(self, request, budget):
            return [Notice("my-summary")]

    class Shaky:
        @hookimpl
        def context_compact(self):
            raise ValueError

    assert "my-summary" in project.run(*bulky(1), OVERFLOW, plugins=[Mine(), Shaky()]).sent()
    assert not project.model.asides


@pytest.mark.anyio
async def test_compact_and_context_commands(project):
    async with project.open(*bulky(4)) as (session, _):
        commands = await session.commands()
        assert "nothing to compact" in (await commands["compact"].run(session, "")).text
        await session.prompt("Go.")
        assert "Results of bash" in (await commands["context"].run(session, "")).text.splitlines()[2]
        project.model.aside = ""
        with pytest.raises(DropstoneError, match="unchanged"):
            await commands["compact"].run(session, "")
        project.model.aside = "A summary."
        assert "Compacted from" in (await commands["compact"].run(session, "keep-the-numbers")).text
        assert "keep-the-numbers" in str(project.model.asides[-1])


@pytest.mark.anyio
async def test_compacting_early_keeps_all_of_the_users_words(project):
    prompts = [f"rule-{n} " * 200 for n in range(4)]
    async with project.open(*["reply " * 100] * 4) as (session, run):
        for prompt in prompts:
            await session.prompt(prompt)
        assert "Compacted from" in (await (await session.commands())["compact"].run(session, "")).text
        await session.prompt("Go.")
    assert all(prompt in run.sent() for prompt in prompts)


def test_after_an_overflow_the_users_words_get_what_is_left_of_the_budget(project):
    prompts = [f"rule-{n} " * 150 for n in range(4)]
    for number, prompt in enumerate(prompts):
        project.run("reply " * 500, prompt=prompt, resume=number > 0)
    run = project.run(OVERFLOW, resume=True)
    assert compactions(run) and all(prompt in run.sent() for prompt in prompts)


def test_a_thousand_steps_keep_the_first_instruction_in_flat_memory(project):
    project.limit["context"] = 32_000
    memory = {}

    async def work(step: int):
        del project.model.requests[:-1], project.model.asides[:], project.model.headers[:]
        for record in (run.events, run.results, run.hooks):
            record.clear()
        memory[step] = tracemalloc.get_traced_memory()[0]
        return f"line {step}\n" * 200

    class Tools:
        @hookimpl
        def register_tools(self):
            return [Tool(work, read_only=True)]

    async def long_session():
        nonlocal run
        steps = (Call("work", step=step) for step in range(1000))
        async with project.open(*steps, plugins=[Tools()]) as (session, run):
            await session.model()
            tracemalloc.start()
            await session.prompt("first-instruction")

    run = None
    try:
        anyio.run(long_session)
    finally:
        tracemalloc.stop()
    assert run.outcome.text == "Done." and "first-instruction" in run.sent() and len(memory) == 1000
    early, late = (min(memory[step] for step in range(start, start + 200)) for start in (200, 800))
    assert late - early < 400_000  # The results in between are 1,100,000 bytes.
