"""A server on the SDK that refuses the handshake of protocol revisions before 2026."""

import json
import sys

from mcp.server.mcpserver import Context, MCPServer

server = MCPServer("modern")


def grown() -> str:
    return "fully grown"


@server.tool()
async def grow(context: Context) -> str:
    server.add_tool(grown)
    await context.notify_tools_changed()
    return "growing"


handshake = json.loads(sys.stdin.readline())
refusal = {"code": -32022, "message": "Unsupported protocol version"}
print(json.dumps({"jsonrpc": "2.0", "id": handshake["id"], "error": refusal}), flush=True)
server.run()
