"""Against the protocol's own reference server and conformance suite, both from npm."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from dropstone.testing import Call
from tests.bridges.mcp_setup import free_port, offered, patient, slash  # noqa: F401

REQUIRED = ["initialize", "tools_call", *(f"auth/metadata-{it}" for it in ("default", "var1", "var2", "var3"))]


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program} on PATH")


@pytest.fixture(params=["stdio", "http"])
def everything(request, project):
    if request.param == "stdio":
        project.config["mcp"] = {"all": {"type": "local", "command": ["mcp-server-everything", "stdio"]}}
        yield
        return
    port = free_port()
    project.config["mcp"] = {"all": {"type": "remote", "url": f"http://127.0.0.1:{port}/mcp"}}
    command, env = ["mcp-server-everything", "streamableHttp"], os.environ | {"PORT": str(port)}
    with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as server:
        assert any("listening" in line for line in server.stderr)
        yield
        server.kill()


@needs("mcp-server-everything")
@pytest.mark.anyio
async def test_the_reference_server(project, everything):
    steps = [
        Call("all_echo", message="héllo"),
        Call("all_get-sum", a=2, b=40),
        Call("all_get-tiny-image"),
        Call("all_resources"),
        Call("all_resources", uri="demo://resource/dynamic/text/1"),
        Call("all_trigger-long-running-operation", duration=0.2, steps=2),
        Call("all_get-structured-content", location="Chicago"),
        Call("all_get-sum", a="two"),
    ]
    async with project.open(*steps) as (session, run):
        await session.prompt("Go.")
        reply = await slash(session, "/all:args-prompt Lyon")
    expected = ["héllo", "42", "image/png", "{resourceId}", "Resource 1", "completed", "temperature", "Invalid"]
    assert [word for word, output in zip(expected, run.outputs, strict=True) if word not in output] == []
    assert [it.error for it in run.results] == [False] * 7 + [True] and run.results[2].images
    assert "Lyon" in reply.prompt and "all_echo" in offered(run) and not run.alerts


@needs("conformance")
@pytest.mark.parametrize("scenario", [*REQUIRED, "auth/2025-03-26-oauth-metadata-backcompat"])
def test_conformance(project, scenario):
    client = f"{sys.executable} -m tests.bridges.mcp_conformance"
    command = ["conformance", "client", "--scenario", scenario, "--command", client, "--timeout", "120000"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, check=False)
    assert done.returncode == 0 and "OVERALL: PASSED" in done.stderr, done.stderr[-3000:]
