import json
import sys
from pathlib import Path

from dropstone import ToolCall, call_tool
from dropstone.testing import Call


class FakeServer:
    """Sets up `fake_language_server.py` for .txt files, and reads its log."""

    def __init__(self, project, fault="", **settings):
        self.log = project.home / "server.log"
        self.command = [
            sys.executable,
            "-S",
            str(Path(__file__).with_name("fake_language_server.py")),
            str(self.log),
            fault,
        ]
        project.config["lsp"] = {"fake": {"command": self.command, "extensions": [".txt"], **settings}}

    def received(self, method=None):
        entries = map(json.loads, self.log.read_text().splitlines()) if self.log.exists() else []
        return [it for it in entries if it.get("method") == method]


def ask(operation, file="a.txt", line=1, character=1, **more):
    return Call("lsp", operation=operation, filePath=file, line=line, character=character, **more)


def edit(old, new, file="a.txt"):
    return Call("edit", filePath=file, oldString=old, newString=new)


async def perform(session, call):
    return (await call_tool(session, ToolCall("id", call.tool, json.dumps(call.args)))).output
