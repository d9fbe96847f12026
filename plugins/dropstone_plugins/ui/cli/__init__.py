"""The command line. It finds the subcommand, and turns signals into cancellation."""

import os
import signal
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

import anyio

from dropstone import App, Options, Setting, hookimpl
from dropstone_plugins.common.console import warn
from dropstone_plugins.ui.cli.interactive import UI, start_ui

CLEAN_UP_SECONDS = 3  # Until then, more signals are impatience, or a closing terminal that hangs up twice.


@hookimpl
def register_settings() -> list[Setting[Any]]:
    return [UI]


@hookimpl
async def cli_main(app: App, argv: list[str]) -> int:
    async def run() -> int:
        if not argv:  # Nothing to parse, and the prompt appears sooner without typer.
            return await start_ui(app, Options())
        from dropstone_plugins.ui.cli.parsing import run_command_line

        return await run_command_line(app, argv)

    try:
        return await _until_signalled(run)
    finally:
        for warning in app.take_warnings():
            warn(warning)


async def _until_signalled(work: Callable[[], Awaitable[int]]) -> int:
    """Cancellation lets every plugin save and clean up. The status is then 128 plus the signal's number."""
    status, received = 0, 0
    watched = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # It is ignored under nohup.
        watched.append(signal.SIGHUP)

    async def watch(signals: AsyncIterator[int], working: anyio.CancelScope) -> None:
        nonlocal received
        received = await anext(signals)
        working.cancel()
        deadline = anyio.current_time() + CLEAN_UP_SECONDS
        async for number in signals:
            if anyio.current_time() > deadline:  # A plugin's thread is stuck, and cannot be cancelled.
                os._exit(128 + number)

    with anyio.open_signal_receiver(*watched) as signals:
        async with anyio.create_task_group() as tasks:
            with anyio.CancelScope() as working:
                tasks.start_soon(watch, signals, working)
                status = await work()
            tasks.cancel_scope.cancel()
    return 128 + received if received else status
