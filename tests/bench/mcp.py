"""500 MCP tools against 50: what they cost at the start, at each step and in a lookup."""

import json
import time

import anyio

from dropstone import ToolCall, call_tool
from dropstone.testing import Call
from tests.bench.harness import growth, milliseconds
from tests.bridges.mcp_server import many_tools
from tests.bridges.mcp_setup import add_server

STEPS = 50


def serve(project, count):
    project.config["mcp"] = {}
    add_server(project, tools=many_tools(count))


def bench_whole_task(project):
    def measure(count):
        serve(project, count)
        steps = [Call("mcp_search", query="topic7x"), Call("mcp_call", name="srv_t7")]
        return milliseconds(lambda: project.cli("run", "--auto", "Go.", steps=steps).check_returncode())

    yield growth("`run` with one lookup and one call, MCP tools", measure, 50)


def bench_first_request(project):
    def measure(count):
        serve(project, count)
        return len(json.dumps(project.run().requests[0], separators=(",", ":"))) / 1000

    yield growth("First request, MCP tools", measure, 50, "kB")


def bench_steps_and_lookups(project):
    async def step(session):
        project.model.play(*(Call("mcp_call", name="srv_t7", arguments={"text": str(n)}) for n in range(STEPS)))
        await session.prompt("Go.")

    async def lookup(session):
        for n in range(STEPS):
            await call_tool(session, ToolCall("1", "mcp_search", json.dumps({"query": f"works on topic{n}x"})))

    async def measure(work, count):
        serve(project, count)
        async with project.open() as (session, _):
            await session.prompt("Warm up.")
            started = time.perf_counter()
            await work(session)
            return (time.perf_counter() - started) * 1000 / STEPS

    yield growth("One step that calls an MCP tool, MCP tools", lambda count: anyio.run(measure, step, count), 50)
    yield growth("One lookup, MCP tools", lambda count: anyio.run(measure, lookup, count), 50)
