"""The options that `dropstone` and `dropstone run` have in common."""

from typing import Annotated, Literal

from typer import Option

from dropstone import App
from dropstone_plugins.common.console import warn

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
    app.hooks.tracers.append(lambda hook, plugin, seconds: warn(f"trace {seconds * 1000:9.3f} ms  {hook}  {plugin}"))
