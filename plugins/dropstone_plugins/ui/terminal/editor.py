"""Writing a prompt in the user's own editor."""

import os
import shlex
import tempfile
from pathlib import Path

import anyio

from dropstone import DropstoneError, Process, Session
from dropstone_plugins.common.processes import GRACE_SECONDS, prepare_process
from dropstone_plugins.common.text import printable
from dropstone_plugins.ui.terminal.screen import Screen


async def edit_text(session: Session, screen: Screen, text: str) -> str:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    try:
        with tempfile.TemporaryDirectory(prefix="dropstone-") as folder:
            path = Path(folder, "prompt.md")
            path.write_text(text, "utf-8", "replace")
            process = await prepare_process(session, [*shlex.split(editor), str(path)])
            async with screen.lent():
                code = await _run_on_terminal(process)
            edited = path.read_text("utf-8-sig", "replace")
    except (OSError, ValueError) as error:
        raise DropstoneError(f"Cannot run the editor `{editor}`: {error}. Set $EDITOR to one that works.") from error
    if code:
        raise DropstoneError(f"The editor `{editor}` ended with status {code}, so the input is unchanged.")
    return printable(edited).rstrip("\n")


async def _run_on_terminal(process: Process) -> int:
    editor = await anyio.open_process(
        process.argv, stdin=None, stdout=None, stderr=None, cwd=process.cwd, env=process.env
    )
    async with editor:
        try:
            return await editor.wait()
        finally:
            if editor.returncode is None:  # Asked politely, an editor saves its swap file and restores the screen.
                editor.terminate()
                with anyio.move_on_after(GRACE_SECONDS, shield=True):
                    await editor.wait()
