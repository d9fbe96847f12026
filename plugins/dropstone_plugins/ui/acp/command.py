"""The subcommand. It keeps the editor's two pipes for the protocol alone."""

import os
import stat
import sys
from contextlib import redirect_stdout

import typer

from dropstone import ConfigError


async def acp(ctx: typer.Context) -> int:
    """Serve an editor, such as Zed, over the Agent Client Protocol."""
    if not all(stat.S_IFMT(os.fstat(fd).st_mode) in (stat.S_IFIFO, stat.S_IFSOCK) for fd in (0, 1)):
        raise ConfigError("`dropstone acp` talks to an editor over pipes. Name it in your editor's agent settings.")
    # Descriptors are swapped, not just `sys.stdout`, because a plugin's child processes inherit them.
    with os.fdopen(os.dup(1), "w") as to_editor, open(os.devnull) as nothing:
        os.dup2(2, 1)
        sys.stdout.flush()
        from acp import stdio_streams  # Takes most of a second, which `dropstone --help` must not pay.

        with redirect_stdout(to_editor):
            reader, writer = await stdio_streams()
        os.dup2(nothing.fileno(), 0)
    from dropstone_plugins.ui.acp.server import serve

    with redirect_stdout(sys.stderr):
        await serve(ctx.obj, reader, writer)
    return 0
