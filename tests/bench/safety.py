"""Judging a call, checking trust, and the sandbox's cost for each command."""

import json
import shutil
import subprocess
import time

import anyio

from dropstone import Access, App, Options, ToolCall, ToolInput, call_tool, judge
from tests.bench.harness import Row, growth, milliseconds


def per_call(project, action, calls, **options):
    """Milliseconds for `await action(session)`, once it is warm."""

    async def measure():
        async with project.open(**options) as (session, _):
            await action(session)
            started = time.perf_counter()
            for _ in range(calls):
                await action(session)
            return (time.perf_counter() - started) * 1000 / calls

    return anyio.run(measure)


def judging(tool, access):
    return lambda session: judge(ToolInput(session, tool, "call", None, access=access))


def run_true(session):
    return call_tool(session, ToolCall("call", "bash", json.dumps({"command": "true"})))


def bench_judging(project):
    project.config["permissions"] = {"allow": ["git status", "echo", "seq"], "deny": ["git push"]}
    shell = milliseconds(lambda: subprocess.run(["bash", "-c", "true"], check=True), 21) * 1000
    line, path = Access(command="echo 3 >> log.txt; seq 3 253"), Access(reads=[project.path / "src/a/b.py"])
    yield Row("Judge a shell line", per_call(project, judging("bash", line), 500) * 1000, "starting bash", shell, "µs")
    yield Row("Judge a path", per_call(project, judging("read", path), 2000) * 1000, "starting bash", shell, "µs")

    def script(commands):
        return per_call(project, judging("bash", Access(command="echo $(seq 3) a/b > c\n" * commands)), 3)

    yield growth("Judge a script, lines", script, 200)


def bench_trust(project):
    def entering(files):
        for number in range(files):
            project[f".dropstone/commands/{number}.md"] = "Go.\n" * 200
        project.cli("trust")
        return milliseconds(lambda: anyio.run(App().enter, Options(project.path)))

    yield growth("Enter a trusted project, files", entering, 20)


def bench_sandbox(project):
    if not shutil.which("bwrap"):
        return
    project.config["plugins"] = {"disable": ["checkpoints"]}
    bare = milliseconds(
        lambda: subprocess.run(["bwrap", "--ro-bind", "/", "/", "--unshare-all", "true"], check=True), 21
    )
    for folders in (10, 500, 5000):
        for number in range(folders):
            project[f"src/{number % 50}/{number}/file"] = ""
        yield Row(
            f"Sandboxed command, {folders:,} folders", per_call(project, run_true, 30, sandbox=True), "bwrap", bare
        )
