"""The interactive terminal: finished text goes to the scrollback, and a short live area holds the rest.

The prompt needs only prompt_toolkit (`main`, `screen`, `composer` and what they import).
Everything that needs rich or a session loads once the prompt is up.
"""

import os
from collections.abc import Awaitable, Callable

from dropstone import App, ConfigError, hookimpl


@hookimpl
def register_ui() -> dict[str, Callable[[App], Awaitable[int]]]:
    return {"terminal": run}


async def run(app: App) -> int:
    if not (os.isatty(0) and os.isatty(1)):
        raise ConfigError("An interactive session needs a terminal. In a script or a pipe, use `dropstone run`.")
    from dropstone_plugins.ui.terminal.tty import keys_held

    with keys_held():
        from dropstone_plugins.ui.terminal.main import interact

        await interact(app)
    return 0
