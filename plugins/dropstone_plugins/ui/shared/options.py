"""The options that `dropstone` and `dropstone run` have in common."""

import os
import sys
from typing import Annotated, Literal

from typer import Option

from dropstone import App
from dropstone_plugins.common.text import printable

Resume = Annotated[bool, Option("--continue", "-c", help="Continue this directory's latest session.")]
SessionId = Annotated[str, Option("--session", "-s", metavar="ID", help="Continue this session; a prefix is enough.")]
Fork = Annotated[bool, Option("--fork", help="Work on a copy of the session.")]
ModelName = Annotated[str, Option("--model", "-m", metavar="PROVIDER/MODEL", help="Use this model at every effort.")]
Effort = Annotated[Literal["low", "medium", "high", "xhigh"] | None, Option(help="The tier and depth of reasoning.")]
AgentName = Annotated[str, Option("--agent", metavar="NAME", help="build, plan, or one of your agents.")]
Auto = Annotated[bool, Option("--auto", help="Answer yes to every approval. Deny rules still hold.")]
Sandbox = Annotated[bool, Option("--sandbox", help="Confine commands to the project, with no network.")]
Trust = Annotated[bool, Option("--trust", help="Load this project's settings and plugins, for this run.")]
Trace = Annotated[bool, Option("--trace", help="Print each hook call and its time to stderr.")]


def trace_hooks(app: App) -> None:
    # The terminal UI takes over sys.stderr, which is right only when that is the terminal.
    log = None if os.isatty(2) else sys.stderr

    def trace(hook: str, plugin: str, seconds: float) -> None:
        print(printable(f"trace {seconds * 1000:9.3f} ms  {hook}  {plugin}"), file=log or sys.stderr, flush=True)

    app.hooks.tracers.append(trace)
