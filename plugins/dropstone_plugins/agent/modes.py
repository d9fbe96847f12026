"""Build and Plan. A switch is told to the model in a notice, so that earlier requests stay a prefix of later ones."""

from dropstone import Agent, Session, ToolInput, hookimpl

BUILD = Agent("build", "Edits files and runs commands, subject to approval")
PLAN = Agent(
    "plan",
    "Studies the code and proposes a plan; changes nothing",
    "Only read-only tools work: you cannot edit or run anything. Study the code, then answer or propose a plan.",
    read_only=True,
)


@hookimpl
def register_agents() -> list[Agent]:
    return [BUILD, PLAN]


@hookimpl
async def step_start(session: Session) -> None:
    agent = session.agent
    if session.parent:  # A subagent's role is in its system prompt.
        if not agent.read_only and any(it.agent.read_only for it in session.lineage):
            await session.announce("mode", PLAN.prompt)
    elif agent.name != BUILD.name:
        await session.announce("mode", f"The mode is now {agent.name}. {agent.prompt}".strip())
    elif "mode" in session.history.notices:
        await session.announce("mode", "The mode is now build: you may edit and run commands. Follow any agreed plan.")


@hookimpl
async def turn_start(session: Session) -> None:
    await step_start(session)  # Ahead of the prompt, which should be the last thing that the model reads.


@hookimpl
def tool_execute_before(input: ToolInput) -> None:
    for agent in () if input.from_user else (session.agent for session in input.session.lineage):
        if agent.read_only and not (input.spec and input.spec.read_only):
            raise PermissionError(f"{agent.name.title()} mode is read-only, so {input.tool} cannot run.")
        if not agent.may_use(input.tool):
            raise PermissionError(f"The {agent.name} agent may use only: {', '.join(agent.tools or ['no tool'])}.")


@hookimpl
def tool_execute_around(input: ToolInput) -> None:
    tool_execute_before(input)  # The mode may have changed while the call waited for approval.
