"""Any line gets an answer from the shell rules, and text around a denied command never makes the line allowed."""

import os
import sys
import tempfile
from pathlib import Path

import anyio
import atheris

with atheris.instrument_imports(include=["dropstone_plugins"]):
    import dropstone_plugins.safety.permissions.commands  # noqa: F401 - the engine would load it uninstrumented
    from dropstone_plugins.safety.permissions import engine

from dropstone import Access, Agent, App, Session, SessionInfo, ToolInput

WORDS = [
    *("$(", "${", "$((", "<<E\n", "\nE\n", "case a in ", " esac", "for a in ", "; do ", "; done", "if ", "; then "),
    *("; fi", "[[ ", " ]]", "env ", "sh -c ", "eval ", "xargs ", "find -exec ", "git ", "--output", "cd ", "sort -o"),
    *("&&", ".env", ".git/", "~", "$HOME", "{a,b}", "time ", "trap ", "function "),
]


def judged(session, line):
    """Nothing runs. With `/` and `..` left out, no wildcard is expanded beyond the empty temporary folder."""
    try:
        return engine.check(ToolInput(session, "bash", "call", None, access=Access(command=line)))
    except PermissionError:
        return "deny"


def check(session, data):
    line = "".join(WORDS[byte % len(WORDS)] if byte > 160 else chr(byte) for byte in data)
    line = line.replace("/", "").replace("..", "")
    assert judged(session, line) in ("allow", "ask", "deny", None)
    assert judged(session, f"touch a\n{line}") in (("ask", "deny") if "\0" in line else ("deny",))


async def ruled_session(root):
    root.mkdir()
    app = App()
    app.root = app.cwd = root
    agent = Agent("fuzz", permission={"edit": "allow", "bash": {"*": "allow", "touch *": "deny"}})
    return Session(app, SessionInfo("fuzz", str(root)), agent, None, None)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ.clear()
        os.environ["HOME"] = folder
        session = anyio.run(ruled_session, Path(folder, "project"))
        atheris.Setup(sys.argv, lambda data: check(session, data))
        atheris.Fuzz()
