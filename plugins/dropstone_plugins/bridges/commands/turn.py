"""A command may choose the agent and the model for the turn that it starts."""

from typing import NamedTuple

from dropstone import Agent, DropstoneError, Session, UserMessage

UNLIMITED_AGENTS = ("", "build", "general")


class Choice(NamedTuple):
    """Holds for the turn that `prompt` starts. An empty `agent` or `model` leaves that as it is."""

    prompt: str
    agent: str
    model: str

    async def run(self, session: Session, message: UserMessage) -> str:
        usual, agent = session.agent, await self._agent(session)
        session.agent = chosen = agent._replace(model=self.model or agent.model)
        try:
            answer: str = await session.app.hooks.require("agent_run", "the loop", session=session, message=message)
            return answer
        finally:
            if session.agent is chosen:  # Otherwise the user has switched modes meanwhile.
                session.agent = usual

    async def _agent(self, session: Session) -> Agent:
        """A command never lifts the limits of the mode that the user is in."""
        if self.agent in (*UNLIMITED_AGENTS, session.agent.name):
            return session.agent
        if session.agent.name != "build":
            raise DropstoneError(
                f"This command runs as the {self.agent} agent, which would lift the limits of {session.agent.name}. "
                'Switch to Build, or remove "agent" from its file.'
            )
        agent: Agent = await session.app.choose("register_agents", self.agent, app=session.app)
        return agent
