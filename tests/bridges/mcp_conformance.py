"""The client that the MCP conformance suite runs: a real session that signs in when told to and calls every tool.

conformance client --scenario NAME --command "python -m tests.bridges.mcp_conformance"
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import anyio

from dropstone.testing import Call, Project, ScriptedModel
from dropstone_plugins.bridges.mcp.hub import hub_of
from tests.bridges.mcp_setup import slash, use_browser

SIGN_INS = 2  # The second is for a call that needs more scopes.


async def use_server(project):
    async with project.open() as (session, run):
        server = hub_of(session).servers["suite"]
        await server.settle()
        for _ in range(SIGN_INS + 1):
            if server.challenge:
                print((await slash(session, "/mcp login suite")).text)
            tools = {name: it.tool.schema["properties"] for name, it in hub_of(session).catalog.items()}
            project.model.play(*(Call("mcp_call", name=it, arguments=dict.fromkeys(tools[it], 2)) for it in tools))
            await session.prompt("Call every tool.")
            if not server.challenge:
                break
        print(run.alerts, *run.outputs, sep="\n")
        return bool(server.problem or (run.results and run.results[-1].error))


def main(url):
    given = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
    client = {"clientId": given.get("client_id"), "clientSecret": given.get("client_secret")}
    with tempfile.TemporaryDirectory() as folder, ScriptedModel() as model:
        project = Project(Path(folder), model)
        project.config["mcp"] = {"suite": {"url": url, "oauth": {key: it for key, it in client.items() if it}}}
        os.environ.clear()
        os.environ.update(project.env)
        use_browser(project)
        return anyio.run(use_server, project)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
