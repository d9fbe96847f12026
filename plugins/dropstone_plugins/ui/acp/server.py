"""The protocol's methods. The SDK calls each in a task of its own, with keywords that it has validated."""

import os
from asyncio import StreamReader, StreamWriter
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from functools import wraps
from typing import Any, ParamSpec, TypeVar, cast

import anyio
import importlib_metadata
from acp import PROTOCOL_VERSION, Agent, Client, RequestError, run_agent, schema
from acp.connection import StreamDirection, StreamEvent
from anyio.abc import TaskGroup

from dropstone import App, ConfigError, DropstoneError, describe
from dropstone_plugins.common.text import printable
from dropstone_plugins.ui.acp.conversation import Conversation, keep_open
from dropstone_plugins.ui.acp.editor import Editor
from dropstone_plugins.ui.acp.mcp_servers import McpServers

P = ParamSpec("P")
T = TypeVar("T")
INVALID_PARAMS, INTERNAL_ERROR, NOT_FOUND = -32602, -32603, -32002
CAPABILITIES = schema.AgentCapabilities(
    load_session=True,
    prompt_capabilities=schema.PromptCapabilities(image=True, embedded_context=True),
    mcp_capabilities=schema.McpCapabilities(http=True),
    session_capabilities=schema.SessionCapabilities(
        list=schema.SessionListCapabilities(),
        resume=schema.SessionResumeCapabilities(),
        close=schema.SessionCloseCapabilities(),
    ),
)


async def serve(app: App, reader: StreamReader, writer: StreamWriter) -> None:
    """Until the editor hangs up. Sessions then close as on any exit: saved, with no child left."""
    async with anyio.create_task_group() as tasks:
        server = Server(app, tasks)
        await run_agent(cast(Agent, server), writer, reader, observers=[server.observe])
        tasks.cancel_scope.cancel()


def _explained(method: Callable[P, Awaitable[T]]) -> Callable[P, Awaitable[T]]:
    """Put the cause of an expected failure in the error's message, which is what editors show."""

    @wraps(method)
    async def explained(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return await method(*args, **kwargs)
        except (DropstoneError, OSError) as error:
            code = INVALID_PARAMS if isinstance(error, ConfigError) else INTERNAL_ERROR
            raise RequestError(code, printable(describe(error))) from error

    return explained


class Server:
    def __init__(self, app: App, tasks: TaskGroup) -> None:
        self._app, self._tasks = app, tasks
        self._abilities = schema.ClientCapabilities()
        self._open: dict[str, Conversation] = {}

    def on_connect(self, client: Client) -> None:
        self._client = client

    def observe(self, event: StreamEvent) -> None:
        """An editor drops updates for a session until it has the reply that names it."""
        result = event.message.get("result") if event.direction is StreamDirection.OUTGOING else None
        if result and (conversation := self._open.get(result.get("sessionId"))):
            self._tasks.start_soon(conversation.greet)

    async def initialize(
        self, client_capabilities: schema.ClientCapabilities | None, **_: Any
    ) -> schema.InitializeResponse:
        self._abilities = client_capabilities or self._abilities
        version = importlib_metadata.version("dropstone")
        return schema.InitializeResponse(
            protocol_version=PROTOCOL_VERSION,
            agent_capabilities=CAPABILITIES,
            agent_info=schema.Implementation(name="dropstone", title="Dropstone", version=version),
            auth_methods=[],
        )

    @_explained
    async def new_session(self, cwd: str, mcp_servers: McpServers, **_: Any) -> schema.NewSessionResponse:
        conversation = await self._start(cwd, "", mcp_servers)
        return schema.NewSessionResponse(session_id=conversation.session.id, modes=await conversation.modes())

    @_explained
    async def load_session(
        self, cwd: str, session_id: str, mcp_servers: McpServers, **_: Any
    ) -> schema.LoadSessionResponse:
        conversation = await self._reopen(cwd, session_id, mcp_servers)
        await conversation.replay()
        await conversation.greet()
        return schema.LoadSessionResponse(modes=await conversation.modes())

    @_explained
    async def resume_session(
        self, cwd: str, session_id: str, mcp_servers: McpServers, **_: Any
    ) -> schema.ResumeSessionResponse:
        conversation = await self._reopen(cwd, session_id, mcp_servers)
        await conversation.greet()
        return schema.ResumeSessionResponse(modes=await conversation.modes())

    @_explained
    async def list_sessions(self, cwd: str | None, **_: Any) -> schema.ListSessionsResponse:
        folder = cwd and os.path.realpath(cwd)
        sessions = [
            schema.SessionInfo(
                session_id=it.id,
                cwd=cwd or it.directory,
                title=printable(it.title),
                updated_at=datetime.fromtimestamp(it.updated, UTC).isoformat(),
            )
            for it in await (await self._app.store()).sessions()
            if not it.parent and (not folder or it.directory == folder)
        ]
        return schema.ListSessionsResponse(sessions=sessions)

    @_explained
    async def prompt(self, session_id: str, prompt: list[Any], **_: Any) -> schema.PromptResponse:
        return schema.PromptResponse(stop_reason=await self._find(session_id).prompt(prompt))

    async def cancel(self, session_id: str, **_: Any) -> None:
        if session_id in self._open:
            self._open[session_id].cancel()

    @_explained
    async def set_session_mode(self, session_id: str, mode_id: str, **_: Any) -> None:
        await self._find(session_id).set_mode(mode_id)

    async def close_session(self, session_id: str, **_: Any) -> None:
        if conversation := self._open.pop(session_id, None):
            await conversation.close()

    def _find(self, session_id: str) -> Conversation:
        if session_id not in self._open or self._open[session_id].closing.is_set():
            raise RequestError(NOT_FOUND, f"Session {session_id!r} is not open. Load it, or start a new one.")
        return self._open[session_id]

    async def _reopen(self, cwd: str, session_id: str, servers: McpServers) -> Conversation:
        await self.close_session(session_id)
        if len(session_id) != 8:  # A prefix would open a session that has another id.
            raise RequestError(NOT_FOUND, f"There is no session {session_id!r}.")
        return await self._start(cwd, session_id, servers)

    async def _start(self, cwd: str, session_id: str, servers: McpServers) -> Conversation:
        if not os.path.isabs(cwd):
            raise ConfigError(f"cwd must be an absolute path, not {cwd!r}.")
        editor = Editor(self._client, self._abilities)
        conversation: Conversation = await self._tasks.start(keep_open, editor, cwd, session_id, servers)
        self._open[conversation.session.id] = conversation
        return conversation
