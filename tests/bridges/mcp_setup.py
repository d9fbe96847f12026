"""What the tests of MCP share."""

import json
import os
import socket
import sys
from pathlib import Path

import anyio
import pytest

SCRIPT = Path(__file__).with_name("mcp_server.py")
# Follows the redirects of a sign-in, as a browser does when the user agrees.
BROWSER = f"{sys.executable} -c 'import sys, urllib.request as web; web.urlopen(sys.argv[1])'"


def add_server(project, name="srv", settings=None, **spec):
    path = project.home / f"server{len(project.config.get('mcp', ()))}.json"
    project[path] = json.dumps(spec)
    command = [sys.executable, "-S", str(SCRIPT), str(path)]
    project.config.setdefault("mcp", {})[name] = {"type": "local", "command": command, **(settings or {})}


def offered(run, request=0):
    return {it["function"]["name"]: it["function"] for it in run.requests[request]["tools"]}


async def slash(session, line):
    name, _, words = line.removeprefix("/").partition(" ")
    return await (await session.commands())[name].run(session, words)


async def until(condition):
    with anyio.fail_after(60):
        while not condition():  # noqa: ASYNC110
            await anyio.sleep(0.01)


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """On a busy machine, a sound server must not count as slow."""
    monkeypatch.setattr("dropstone_plugins.bridges.mcp.hub.PATIENCE_SECONDS", 60)
    monkeypatch.setattr("dropstone_plugins.bridges.mcp.server.CATCH_UP_SECONDS", 60)


def use_browser(project):
    project.env["BROWSER"] = os.environ["BROWSER"] = BROWSER


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
