"""Skills, subagents and replaying a session to an editor."""

import time

import anyio

from dropstone import AssistantMessage, ToolCall, ToolResult, UserMessage
from dropstone.testing import Call
from tests.bench.harness import growth, milliseconds
from tests.ui.acp.editor import connected


def bench_skills(project):
    def measure(count):
        for number in range(count):
            project[f".claude/skills/s{number}/SKILL.md"] = (
                f"---\ndescription: Use for: {number}\n---\n{'Step. ' * 500}"
            )
        return milliseconds(lambda: project.run(Call("skill", name="s0")))

    yield growth("A task that loads a skill; skills present", measure, 50)


def bench_subagents(project):
    def measure(count):
        calls = [Call("task", description="look", prompt=f"Job {it}", subagent_type="explore") for it in range(count)]
        return milliseconds(lambda: project.run(calls))

    yield growth("Subagents in one reply", measure, 4)


def bench_editor_replay(project):
    async def measure(steps):
        async with project.open() as (session, _):
            await session.append(UserMessage("Go."))
            for _ in range(steps):
                await session.append(AssistantMessage("Reading.", calls=[ToolCall("c", "read", '{"filePath": "a"}')]))
                await session.append(ToolResult("line\n" * 50, call_id="c", tool="read"))
        async with connected(project) as editor:
            started = time.perf_counter()
            await editor.agent.load_session(str(project.path), session.id, [])
            return (time.perf_counter() - started) * 1000

    yield growth("Loading a session in an editor; steps", lambda steps: anyio.run(measure, steps), 200)
