"""Find the files that match a pattern, newest first."""

import os
from collections.abc import Iterable
from pathlib import Path

import anyio.to_thread

from dropstone import Session, ToolError, ToolInput, ToolResult
from dropstone_plugins.tools.shared.globs import Glob, matching_files
from dropstone_plugins.tools.shared.pages import PAGE_LINES, counted, fitting, page_bytes
from dropstone_plugins.tools.shared.paths import missing, shown
from dropstone_plugins.tools.shared.ripgrep import has_ripgrep, needs_own_rules, ripgrep, walk_options

Dated = tuple[int, str]  # minus the time, so that the newest sorts first, and the path


async def find_files(call: ToolInput, folder: Path, pattern: str) -> ToolResult:
    app, name = call.session.app, shown(folder, call.session.app.cwd)
    if not folder.is_dir():
        raise ToolError(f"{name} is not a folder.") if folder.exists() else missing(folder, name)
    folder = folder.resolve()
    glob = Glob(pattern, folder)
    found = await _newest_first(call.session, folder, glob, own_rules=False)
    if needs_own_rules(folder, app.root, (path for _, path in found[:PAGE_LINES])):
        found = await _newest_first(call.session, folder, glob, own_rules=True)
    rows = fitting((shown(path, app.cwd) for _, path in found), await page_bytes(call.session))
    if len(rows) < len(found):
        rows.append(f"[The newest {len(rows):,} of {len(found):,} files. Narrow the pattern or the path.]")
    return ToolResult("\n".join(rows) or "No files match.", display={"summary": counted(len(found), "file")})


async def _newest_first(session: Session, folder: Path, glob: Glob, own_rules: bool) -> list[Dated]:
    if has_ripgrep() and not own_rules:
        return sorted(await _with_ripgrep(session, folder, glob))
    return sorted(await anyio.to_thread.run_sync(_dated, matching_files(folder, session.app.root, glob, own_rules)))


async def _with_ripgrep(session: Session, folder: Path, glob: Glob) -> list[Dated]:
    found: list[Dated] = []
    unfinished = b""

    def receive(data: bytes) -> None:  # Each batch is dated while rg walks on.
        nonlocal unfinished
        names, _, unfinished = (unfinished + data).rpartition(b"\0")
        found.extend(_dated(glob.select(os.fsdecode(names).split("\0"))))

    await ripgrep(session, ["--files", *walk_options(folder, session.app.root, glob)], receive)
    return found


def _dated(paths: Iterable[str]) -> list[Dated]:
    dated = []
    for path in paths:
        try:
            dated.append((-os.stat(path).st_mtime_ns, path))
        except OSError:  # It went away during the walk.
            continue
    return dated
