"""Sessions, plugins and the loop, through the command line."""

import anyio

from dropstone import App, AssistantMessage, SessionInfo, ToolCall, ToolResult, UserMessage
from dropstone.testing import Call
from tests.bench.harness import Row, growth, milliseconds


def store(project, logs):
    async def fill():
        async with App() as app:
            for id, entries in logs.items():
                await (await app.store()).append(SessionInfo(id, str(project.path), id, 1, 1), entries)

    project.prepare()
    anyio.run(fill)


def timed(project, *words):
    return milliseconds(lambda: project.cli(*words).check_returncode())


def bench_resume_and_fork(project):
    def measure(size, *flags):
        entries = [UserMessage("Go.")]
        for number in range(size // 2):
            entries.append(AssistantMessage(calls=[ToolCall(f"c{number}", "bash", '{"command": "make"}')]))
            entries.append(ToolResult("a line of output\n" * 50, call_id=f"c{number}", tool="bash"))
        id = f"{size + len(flags):08x}"
        store(project, {id: entries})
        return timed(project, "run", "-s", id, *flags, "Go on.")

    project.limit["context"] = 100_000_000
    yield growth("Resume and answer, entries", measure, 1000)
    yield growth("Fork and answer, entries", lambda size: measure(size, "--fork"), 1000)


def bench_list(project):
    def measure(size):
        store(project, {f"{number:08x}": [UserMessage("Go.")] for number in range(size)})
        return timed(project, "session", "list")

    yield growth("`session list`, sessions", measure, 500)


def bench_outside_plugins(project):
    baseline = timed(project, "run", "Go.")
    for number in range(50):
        tool = (
            f"def tool_{number}(text: str): return text\n@hookimpl\ndef register_tools(): return [Tool(tool_{number})]"
        )
        project.add_plugin(f"p{number}", f"from dropstone import Tool\n{tool}\n@hookimpl\ndef ui_render(event): ...")
    yield Row("`run` with 50 outside plugins, a tool each", timed(project, "run", "Go."), "none", baseline)


def bench_long_session(project):
    def peak_memory(steps):
        calls = [Call("bash", command=f"seq {step} {step + 500}") for step in range(steps)]
        project.cli("run", "--auto", "Go.", steps=[*calls, Call("bash", command="grep VmHWM /proc/$PPID/status")])
        return int(project.model.requests[-1]["messages"][-1]["content"].split()[1]) / 1024

    project.limit["context"] = 32_000
    yield growth("Peak memory in a 32,000-token window, steps", peak_memory, 100, "MB")
