"""Short ways to write calls, and to ask what the rules say of them."""

import json

import anyio

from dropstone import ToolInput, judge
from dropstone.testing import Call


def bash(command, **more):
    return Call("bash", command=command, **more)


def read(path):
    return Call("read", filePath=str(path))


def write(path, content="x"):
    return Call("write", filePath=str(path), content=content)


def fetch(url):
    return Call("webfetch", url=url)


def write_settings(project, path, settings):
    project[path] = json.dumps(settings)


async def answer(session, call):
    """allow, ask or deny, without running anything. Text stands for a shell line."""
    call = bash(call) if isinstance(call, str) else call
    tool = (await session.tools())[call.tool]
    given = ToolInput(session, call.tool, "call", tool, call.args)
    given.access = tool.access(given) if tool.access else given.access
    try:
        return (await judge(given))[0]
    except PermissionError:
        return "deny"


def answers(project, *calls, **options):
    async def ask():
        async with project.open(**{"auto": False} | options) as (session, _):
            return [await answer(session, call) for call in calls]

    return anyio.run(ask)


def check(project, expected, **options):
    """`expected` maps each answer to the calls that must get it."""
    pairs = [(call, action) for action, calls in expected.items() for call in calls]
    found = answers(project, *(call for call, _ in pairs), **options)
    wrong = [(getattr(call, "args", call), got) for (call, due), got in zip(pairs, found, strict=True) if got != due]
    assert not wrong, "\n".join(map(str, wrong))
