"""One open session: its life, its mode and its turns."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import anyio
from acp import schema
from anyio.abc import TaskStatus

from dropstone import Agent, App, Command, ConfigError, Options, Session, describe
from dropstone_plugins.common.console import warn
from dropstone_plugins.common.text import printable
from dropstone_plugins.ui.acp.editor import Editor
from dropstone_plugins.ui.acp.listener import Listener
from dropstone_plugins.ui.acp.mcp_servers import McpServers, add_servers
from dropstone_plugins.ui.acp.turn import run_turn


class _Turn:
    """A prompt runs in the session's own task group, so that it ends in order however its request ends."""

    def __init__(self) -> None:
        self.scope, self.done = anyio.CancelScope(), anyio.Event()
        self.outcome: schema.StopReason | Exception = "cancelled"


class Conversation:
    def __init__(self, session: Session, editor: Editor, listener: Listener, closed: anyio.Event) -> None:
        self.session, self._closed, self._editor, self._listener = session, closed, editor, listener
        self.closing = anyio.Event()
        self._turns: list[_Turn] = []
        self._one_at_a_time = anyio.Lock()
        self._commands: list[schema.AvailableCommand] = []

    async def greet(self) -> None:
        """Let updates flow, and offer the commands: again after each turn, since MCP servers bring theirs late."""
        await self._editor.connect(self.session.id)
        if not self.closing.is_set():
            self.session.tasks.start_soon(self._offer_commands)  # The list may wait for a server that is starting.

    async def replay(self) -> None:
        await self._listener.replay(self.session, await (await self.session.app.store()).load(self.session.id))

    async def modes(self) -> schema.SessionModeState:
        modes = [
            schema.SessionMode(id=name, name=name.title(), description=printable(agent.description))
            for name, agent in (await self._main_agents()).items()
        ]
        return schema.SessionModeState(current_mode_id=self.session.agent.name, available_modes=modes)

    async def set_mode(self, name: str) -> None:
        agents = await self._main_agents()
        if name not in agents:
            raise ConfigError(f"There is no mode {name!r}. The modes are: {', '.join(agents)}.")
        self.session.agent = agents[name]
        await self._editor.send(schema.CurrentModeUpdate(current_mode_id=name))

    async def prompt(self, blocks: Sequence[Any]) -> schema.StopReason:
        turn = _Turn()
        self._turns.append(turn)
        self.session.tasks.start_soon(self._work, turn, blocks)
        try:
            await turn.done.wait()
        finally:
            turn.scope.cancel()
            self._turns.remove(turn)
        if isinstance(turn.outcome, Exception):
            raise turn.outcome
        return turn.outcome

    def cancel(self) -> None:
        for turn in self._turns:
            turn.scope.cancel()

    async def close(self) -> None:
        self.closing.set()
        await self._closed.wait()

    async def finish_turns(self) -> None:
        """Plugins let go of their resources only once no turn can use them."""
        self.closing.set()
        self.cancel()
        with anyio.CancelScope(shield=True):
            async with self._one_at_a_time:
                pass

    async def _work(self, turn: _Turn, blocks: Sequence[Any]) -> None:
        try:
            with turn.scope:
                async with self._one_at_a_time:
                    turn.outcome = await run_turn(self.session, self._editor, blocks)
            await self._listener.calls.fail_unfinished()
            await self.greet()
        except Exception as error:
            turn.outcome = error
        finally:
            turn.done.set()

    async def _main_agents(self) -> dict[str, Agent]:
        app, current = self.session.app, self.session.agent
        agents = await app.hooks.gather("register_agents", self.session.report, app=app)
        return {current.name: current} | {name: it for name, it in agents.items() if not it.subagent}

    async def _offer_commands(self) -> None:
        try:
            commands = [_available(it) for _, it in sorted((await self.session.commands()).items())]
        except Exception as error:  # One plugin's bad command must not end the session.
            await self.session.report(error)
            return
        if commands != self._commands:
            self._commands = commands
            await self._editor.send(schema.AvailableCommandsUpdate(available_commands=commands))


async def keep_open(
    editor: Editor, cwd: str, session_id: str, servers: McpServers, *, task_status: TaskStatus[Conversation]
) -> None:
    """Hold a session until it is closed. It has an `App` of its own, since each can be in another project."""
    listener, closed, conversation = Listener(editor), anyio.Event(), None
    try:
        async with App() as app:
            with app.hooks.attached(listener, "editor"):
                await app.enter(Options(Path(cwd), session=session_id))
                add_servers(app, servers)
                async with app.open_session() as session:
                    task_status.started(conversation := Conversation(session, editor, listener, closed))
                    try:
                        await conversation.closing.wait()
                    finally:
                        await conversation.finish_turns()
    except Exception as error:
        if conversation is None:
            raise
        warn(problem := f"The session has closed: {describe(error)}")  # The editor's other sessions go on.
        await editor.notify(problem)
    finally:
        closed.set()


def _available(command: Command) -> schema.AvailableCommand:
    hint = schema.AvailableCommandInput(schema.UnstructuredCommandInput(hint=printable(command.hint)))
    description = printable(command.description)
    return schema.AvailableCommand(name=command.name, description=description, input=hint if command.hint else None)
