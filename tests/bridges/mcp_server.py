"""An MCP server over stdio that is told how to behave and misbehave: `mcp_server.py SPEC.json`.

It needs no SDK, so it starts at once. Like many servers, it ignores methods that it does not know.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="


def tool(name, description="", **properties):
    return {"name": name, "description": description, "inputSchema": {"type": "object", "properties": properties}}


def many_tools(count):
    return [tool(f"t{n}", f"Works on topic{n}x. " + "More words. " * 20, text={"type": "string"}) for n in range(count)]


def text(words):
    return {"content": [{"type": "text", "text": words}]}


class Server:
    """A tool does what its name says if there is a `do_` method of that name; any other repeats its call."""

    def __init__(self, spec, send):
        self.spec, self.send, self.tools = spec, send, spec.get("tools", [tool("echo", text={"type": "string"})])

    def handle(self, message):
        method = getattr(self, message.get("method", "").replace("/", "_"), None)
        if self.spec.get("log"):
            with open(self.spec["log"], "a") as log:
                print(message.get("method"), file=log)
        self.params = message.get("params") or {}
        result = method() if method and "id" in message else None
        if result is None:
            return None
        return {"jsonrpc": "2.0", "id": message["id"]} | (result if "error" in result else {"result": result})

    def notify(self, method, **params):
        self.send({"jsonrpc": "2.0", "method": f"notifications/{method}", "params": params})

    def initialize(self):
        offers = {name: {} for name in ("prompts", "resources") if name in self.spec}
        return {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {"listChanged": True}, **offers},
            "serverInfo": {"name": "stand-in", "version": "1"},
            "instructions": self.spec.get("instructions", ""),
        }

    def tools_list(self):
        start, size = int(self.params.get("cursor", 0)), self.spec.get("page", 100)
        more = start + size < len(self.tools)
        cursor = str(start + size) if more else self.spec.get("last_cursor")
        return {"tools": self.tools[start : start + size]} | ({"nextCursor": cursor} if cursor else {})

    def tools_call(self):
        name, arguments = self.params["name"], self.params.get("arguments", {})
        action = getattr(self, f"do_{name}", None)
        return action(**arguments) if action else text(f"{name} got {json.dumps(arguments, ensure_ascii=False)}")

    def prompts_list(self):
        return {"prompts": self.spec["prompts"]}

    def prompts_get(self):
        words = f"{self.params['name']} with {json.dumps(self.params.get('arguments', {}), sort_keys=True)}"
        return {"messages": [{"role": "user", "content": {"type": "text", "text": words}}]}

    def resources_list(self):
        return {"resources": [{"uri": uri, "name": "a note"} for uri in self.spec["resources"]]}

    def resources_templates_list(self):
        return {"error": {"code": -32601, "message": "Method not found"}}

    def resources_read(self):
        if (uri := self.params["uri"]) not in self.spec["resources"]:
            return {"error": {"code": -32002, "message": f"No resource {uri}"}}
        return {"contents": [{"uri": uri, **self.spec["resources"][uri]}]}

    def do_give(self, result):
        return result

    def do_become(self, tools):
        self.tools = tools
        self.notify("tools/list_changed")
        return text("changed")

    def do_about(self):
        return text(json.dumps({"pid": os.getpid(), "cwd": os.getcwd(), "env": dict(os.environ)}))

    def do_spawn(self):
        return text(str(subprocess.Popen(["sleep", "120"]).pid))

    def do_crash(self):
        sys.exit("out of cheese")

    def do_garble(self):
        return text("cut \ud83d")

    def do_hang(self):
        return None

    def do_flood(self, size):
        return text("a line\n" * size)

    def do_steps(self, count, pause):
        for step in range(count):
            time.sleep(pause)
            self.notify("progress", progressToken=self.params["_meta"]["progressToken"], progress=step + 1, total=count)
        return text("all steps done")


def main(spec):
    def send(message):
        if spec.get("noisy"):
            print("Listening on stdio \x1b[2J\n{not json", flush=True)
            print("log-line\n" * 20_000, file=sys.stderr, flush=True)
        print(json.dumps(message), flush=True)

    if "announce" in spec:
        Path(spec["announce"]).write_text(str(os.getpid()))
    while not os.path.exists(spec.get("wait_for", ".")):
        time.sleep(0.01)
    server = Server(spec, send)
    for line in sys.stdin:
        if answer := server.handle(json.loads(line)):
            send(answer)


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_text()))
