"""Start-up and shutdown: the prompt comes first, and everything else loads behind it."""

import io
import os
from collections.abc import Awaitable, Callable
from contextlib import closing, redirect_stderr, redirect_stdout
from importlib import import_module

import anyio

from dropstone import App, DropstoneError
from dropstone_plugins.common.sandboxing import wants_sandbox
from dropstone_plugins.common.text import printable
from dropstone_plugins.ui.terminal.composer import Composer
from dropstone_plugins.ui.terminal.screen import Screen

TYPE_AHEAD_SECONDS = 0.015  # Keys that are already waiting get drawn before the imports compete with them.
# The first turn needs these. Imported on the event loop, each would hold up typing.
SLOW_IMPORTS = (
    "pydantic.type_adapter",
    "pydantic.fields",
    "dropstone_plugins.common.http",
    "httpcore",
    "dropstone_plugins.ui.terminal.sessions",
)


async def interact(app: App) -> None:
    composer = Composer(app)
    screen = Screen(composer, composer.global_keys)
    screen.print("", _banner(app))
    stray = _StrayOutput(screen)
    try:
        with closing(composer), redirect_stdout(stray), redirect_stderr(stray):
            await _until_one_ends(screen.run, lambda: _converse(app, screen, composer))
    finally:
        screen.flush()


async def _converse(app: App, screen: Screen, composer: Composer) -> None:
    await screen.ready.wait()
    await anyio.sleep(TYPE_AHEAD_SECONDS)
    for module in SLOW_IMPORTS:
        await anyio.to_thread.run_sync(import_module, module)
    await anyio.to_thread.run_sync(app.config.check, await app.settings())  # Opening a session then finds it done.
    from dropstone_plugins.ui.terminal.sessions import serve_sessions

    await serve_sessions(app, screen, composer)


async def _until_one_ends(*jobs: Callable[[], Awaitable[None]]) -> None:
    failures: list[DropstoneError] = []

    async def run(job: Callable[[], Awaitable[None]]) -> None:
        try:
            await job()
        except DropstoneError as error:
            failures.append(error)
        tasks.cancel_scope.cancel()

    async with anyio.create_task_group() as tasks:
        for job in jobs:
            tasks.start_soon(run, job)
    if failures:
        raise failures[0]


def _banner(app: App) -> str:
    home = os.path.realpath(os.path.expanduser("~"))
    place = f"~/{app.cwd.relative_to(home)}".removesuffix("/.") if app.cwd.is_relative_to(home) else str(app.cwd)
    flags = " · auto" * app.options.auto + " · sandbox" * wants_sandbox(app)
    return f"\x1b[1m◆ Dropstone\x1b[0m  \x1b[2m{printable(place)}{flags}\x1b[0m"


class _StrayOutput(io.TextIOBase):
    """Takes what plugins and libraries print, from any thread, which would otherwise tear the live area."""

    def __init__(self, screen: Screen) -> None:
        self._screen, self._partial = screen, ""

    def write(self, text: str) -> int:
        *lines, self._partial = (self._partial + text).split("\n")
        self._screen.print_from_any_thread(map(printable, lines))
        return len(text)

    def fileno(self) -> int:
        return 2
