"""A stand-in editor on the protocol's client SDK, driving the real program."""

from contextlib import asynccontextmanager

import acp
import anyio
from acp import schema


class Editor:
    """`answers` has an option's id for each approval and a mapping for each form; None dismisses one."""

    def __init__(self, project):
        self.project, self.session_id = project, ""
        self.updates, self.approvals, self.forms, self.answers, self.received = [], [], [], [], []
        self.log = project.home / "stderr.log"

    async def session_update(self, session_id, update, **_):
        self.updates.append(update)

    async def request_permission(self, session_id, tool_call, options, **_):
        self.approvals.append((tool_call, options))
        await until(lambda: self.answers)
        choice = self.answers.pop(0)
        outcome = schema.AllowedOutcome(option_id=choice) if choice else schema.DeniedOutcome()
        return schema.RequestPermissionResponse(outcome=outcome)

    async def create_elicitation(self, message, mode, **_):
        self.forms.append(mode.requested_schema.properties)
        content = self.answers.pop(0)
        return schema.AcceptElicitationResponse(content=content) if content else schema.CancelElicitationResponse()

    async def start(self, cwd=None, servers=()):
        opened = await self.agent.new_session(str(cwd or self.project.path), mcp_servers=list(servers))
        self.session_id = opened.session_id
        return opened

    async def send(self, *blocks, steps=(), answers=()):
        """Play a turn from a clean slate, and return why it stopped."""
        self.project.model.play(*steps)
        self.updates, self.approvals, self.answers = [], [], list(answers)
        blocks = [schema.TextContentBlock(text=it) if isinstance(it, str) else it for it in blocks]
        return (await self.agent.prompt(self.session_id, blocks)).stop_reason

    def of(self, kind):
        return [it for it in self.updates if it.session_update == kind]

    def text(self, kind="agent_message_chunk"):
        return "".join(it.content.text for it in self.of(kind))

    def calls(self):
        """Each call with all its updates applied, as an editor would show it."""
        calls = {it.tool_call_id: it.model_dump(exclude_none=True) for it in self.of("tool_call")}
        for update in self.of("tool_call_update"):
            calls[update.tool_call_id] |= update.model_dump(exclude_none=True)
        return list(calls.values())


async def until(condition):
    with anyio.fail_after(60):
        while not condition():  # noqa: ASYNC110 - it waits on another process
            await anyio.sleep(0.01)


@asynccontextmanager
async def connected(project, **abilities):
    """The program starts in the home folder: only `cwd` in the protocol says where the project is."""
    project.prepare()
    editor = Editor(project)
    with editor.log.open("w") as log, anyio.fail_after(180):
        async with acp.spawn_agent_process(
            editor,
            *project.program,
            "acp",
            env=project.env,
            cwd=project.home,
            transport_kwargs={"stderr": log, "shutdown_timeout": 60},
            use_unstable_protocol=True,
            observers=[lambda event: editor.received.append(event.message)],
        ) as (editor.agent, editor.process):
            editor.hello = await editor.agent.initialize(1, schema.ClientCapabilities(**abilities))
            yield editor
    assert "Traceback" not in editor.log.read_text()
