"""The `task` tool: run a prompt in a child session and return its last message."""

from collections.abc import Mapping
from typing import Annotated

from dropstone import (
    Access,
    Agent,
    AssistantMessage,
    Options,
    Session,
    Tool,
    ToolError,
    ToolInput,
    ToolResult,
    TurnFinished,
)

DESCRIPTION = "Give a job to a subagent with a fresh context; returns its report. Subagents:"
SUMMARY_LIMIT = 1024
CUT_SHORT = {"length": "\n[Cut off at its output limit.]", "refusal": "\n[Its model declined to go on.]"}


def task_tool(agents: Mapping[str, Agent]) -> Tool:
    async def task(
        call: ToolInput,
        description: Annotated[str, "A few words"],
        prompt: Annotated[str, "All it needs to know"],
        subagent_type: str,
    ) -> ToolResult:
        if subagent_type not in agents:
            raise ToolError(f"There is no subagent named {subagent_type!r}. Choose from: {', '.join(agents)}.")
        if not prompt.strip():
            raise ToolError("The prompt is empty. Say what the subagent should do.")
        return await _delegate(call.session, subagent_type, _title(description), prompt)

    lines = [f"{name}: {agent.description[:SUMMARY_LIMIT]}" for name, agent in agents.items()]
    readers = [name for name, agent in agents.items() if agent.read_only]
    return Tool(
        task,
        description="\n".join([DESCRIPTION, *lines]),
        access=_access,
        read_only=True,  # Each call that the child makes is judged on its own.
        default="allow",
        parallel=lambda args: args.get("subagent_type") in readers,
    )


def _access(call: ToolInput) -> Access:
    agent = call.args["subagent_type"]
    return Access(subject=agent, title=f"{agent}: {_title(call.args['description'])}")


def _title(description: str) -> str:
    return " ".join(description.split())[:80]


async def _delegate(parent: Session, agent: str, title: str, prompt: str) -> ToolResult:
    async with parent.app.open_session(Options(agent=agent), parent=parent) as child:
        child.info.title = title
        try:
            outcome = await child.prompt(prompt)
        finally:
            await parent.append(child.history.usage)
    display = {"session": child.id}
    return ToolResult(_report(outcome) + _ending(child), error=outcome.status != "finished", display=display)


def _report(outcome: TurnFinished) -> str:
    if outcome.status == "finished":
        return outcome.text.strip() or "The subagent finished without a report."
    cause = f"failed: {outcome.error}" if outcome.error else "was stopped before it finished."
    return f"The subagent {cause}\nAny changes that it made are still there."


def _ending(child: Session) -> str:
    """Half a report must not pass for a whole one."""
    return "".join(CUT_SHORT.get(it.stop, "") for it in child.history.messages[-1:] if isinstance(it, AssistantMessage))
