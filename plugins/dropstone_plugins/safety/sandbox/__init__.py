"""Have the operating system confine commands, so that they and edits in the project can run unasked."""

from contextlib import AbstractAsyncContextManager

from dropstone import App, Process, Session, Setting, ToolInput, hookimpl

SANDBOX = Setting("sandbox", bool, False, "Confine commands to the project, with no network, and run them unasked.")
PROMPT = (
    "Commands run in a sandbox. They write only in the project and $TMPDIR, never in .git or Dropstone's settings, "
    "cannot read secrets, and have no network. Only when that is why one failed, ask again with unsandboxed."
)


def _is_on(app: App) -> bool:
    return app.options.sandbox or app.config[SANDBOX]


@hookimpl
def register_settings() -> list[Setting[bool]]:
    return [SANDBOX]


@hookimpl
async def app_start(app: App) -> None:
    if _is_on(app):
        from dropstone_plugins.safety.sandbox.confining import verify

        await verify(app)


@hookimpl
def session_open(session: Session) -> AbstractAsyncContextManager[None] | None:
    if session.parent or not _is_on(session.app):
        return None
    from dropstone_plugins.safety.sandbox.confining import Sandbox

    return session.state(Sandbox).opened(session)


@hookimpl
def prompt_sections(session: Session) -> dict[str, str] | None:
    return {"sandbox": PROMPT} if _is_on(session.app) else None


@hookimpl(tryfirst=True)
def permission_approve(input: ToolInput, asked_by: list[str]) -> bool | None:
    if asked_by or not _is_on(input.session.app):
        return None
    from dropstone_plugins.safety.sandbox.confining import stays_inside

    return stays_inside(input) or None


@hookimpl(trylast=True)  # Innermost, so that checkpoints see the project as the sandbox leaves it.
def tool_execute_around(input: ToolInput) -> AbstractAsyncContextManager[None] | None:
    if not _is_on(input.session.app) or (input.spec and input.spec.read_only):
        return None
    from dropstone_plugins.safety.sandbox.confining import Sandbox

    return input.session.root.state(Sandbox).watching(input)


@hookimpl(trylast=True)  # Outermost on the command line: what other plugins wrapped around it is confined too.
async def process_prepare(session: Session, process: Process) -> None:
    if process.call and not process.call.access.unconfined and _is_on(session.app):
        from dropstone_plugins.safety.sandbox.confining import Sandbox

        await session.root.state(Sandbox).confine(process)
