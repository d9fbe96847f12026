"""Keep every result within its share of the window. The whole text goes to a file that the model may read."""

import zlib
from pathlib import Path

from dropstone import ConfigError, Record, Session, ToolInput, ToolResult, hookimpl
from dropstone_plugins.agent.shared.excerpts import excerpt
from dropstone_plugins.common.folders import OpenFolders, session_folder
from dropstone_plugins.common.tokens import RESULT_BYTES, RESULT_LINES, result_budget

FILE_BYTES = 8 * 1024 * 1024
FOLDER_BYTES = 64 * 1024 * 1024  # for one session; the oldest files go first
OWNERS = "output_limit.owners"


@hookimpl
def session_open(session: Session) -> None:
    # The history of a resumed session names files that were saved earlier, and a fork's names its original's.
    owners, sessions = {session.root.id, *session.history.records.get(OWNERS, ())}, session.app.data_dir / "sessions"
    session.root.state(OpenFolders).update(sessions.resolve() / owner / "output" for owner in owners)


@hookimpl
async def tool_result_limit(input: ToolInput, output: ToolResult) -> None:
    try:
        budget = result_budget(await input.session.model())
    except ConfigError:  # `!command` works before a model is chosen.
        budget = RESULT_BYTES
    if excerpt(output.output, budget, RESULT_LINES) is output.output:
        return
    try:
        note = f" Read or grep {_save(input.session, output.output)} for them."
    except OSError as error:
        note = f" They could not be saved: {error.strerror}."
    output.output = excerpt(output.output, budget, RESULT_LINES, note)
    root = input.session.root
    if root.id not in (owners := root.history.records.get(OWNERS, [])):
        await root.append(Record(OWNERS, [*owners, root.id]))


def _save(session: Session, text: str) -> Path:
    data = excerpt(text, FILE_BYTES).encode(errors="replace")
    folder = session_folder(session, "output")
    room = FOLDER_BYTES - len(data)
    for old, status in sorted(((it, it.stat()) for it in folder.iterdir()), key=lambda it: -it[1].st_mtime):
        if (room := room - max(status.st_size, RESULT_BYTES)) < 0:
            old.unlink()
    # Named by content, so that a call that is repeated has the very same result.
    path = folder / f"{zlib.crc32(data):08x}{len(data):x}.txt"
    path.touch(0o600)
    path.write_bytes(data)
    return path
