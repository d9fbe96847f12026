"""Start the interface that the user chose."""

import sys

from dropstone import App, Options, Setting

UI = Setting("ui", str, "terminal", "The interface that `dropstone` starts.")


async def start_ui(app: App, options: Options) -> int:
    await app.enter(options._replace(interactive=sys.stdin.isatty() and sys.stdout.isatty()))
    status: int = await (await app.choose("register_ui", app.config[UI]))(app)
    return status
