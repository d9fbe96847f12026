"""Have the operating system confine commands, so that they and edits in the project can run unasked."""

from contextlib import AbstractAsyncContextManager

from dropstone import App, Process, Session, Setting, ToolInput, hookimpl
from dropstone_plugins.common.sandboxing import SANDBOX, wants_sandbox

PROMPT = (
    "Commands run in a sandbox. They write only in the project and $TMPDIR, never in .git or Dropstone's settings, "
    "cannot read secrets, and have no network. Only when that is why one failed, ask again with unsandboxed."
)


@hookimpl
def register_settings() -> list[Setting[bool]]:
    return [SANDBOX]


@hookimpl
async def app_start(app: App) -> None:
    if wants_sandbox(app):
        from dropstone_plugins.safety.sandbox.confining import verify

        await verify(app)


@hookimpl
def session_open(session: Session) -> AbstractAsyncContextManager[None] | None:
    if session.parent or not wants_sandbox(session.app):
        return None
    from dropstone_plugins.safety.sandbox.confining import Sandbox

    return session.state(Sandbox).opened(session)


@hookimpl
def prompt_sections(session: Session) -> dict[str, str] | None:
    return {"sandbox": PROMPT} if wants_sandbox(session.app) else None


@hookimpl(tryfirst=True)
def permission_approve(input: ToolInput, asked_by: list[str]) -> bool | None:
    if asked_by or not wants_sandbox(input.session.app):
        return None
    from dropstone_plugins.safety.sandbox.confining import stays_inside

    return stays_inside(input) or None


@hookimpl(trylast=True)  # Innermost, so that checkpoints see the project as the sandbox leaves it.
def tool_execute_around(input: ToolInput) -> AbstractAsyncContextManager[None] | None:
    if not wants_sandbox(input.session.app) or (input.spec and input.spec.read_only):
        return None
    from dropstone_plugins.safety.sandbox.confining import Sandbox

    return input.session.root.state(Sandbox).watching(input)


@hookimpl(trylast=True)  # Outermost on the command line: what other plugins wrapped around it is confined too.
async def process_prepare(session: Session, process: Process) -> None:
    if process.call and not process.call.access.unconfined and wants_sandbox(session.app):
        from dropstone_plugins.safety.sandbox.confining import Sandbox

        await session.root.state(Sandbox).confine(process)
