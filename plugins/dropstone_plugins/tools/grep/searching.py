"""Search, and show only what `read` would."""

import os
from pathlib import Path

from dropstone import Session, ToolError, ToolInput, ToolResult
from dropstone_plugins.tools.grep.hits import Engine
from dropstone_plugins.tools.grep.screening import readable_files
from dropstone_plugins.tools.shared.content import first_bytes, is_binary
from dropstone_plugins.tools.shared.globs import Glob
from dropstone_plugins.tools.shared.pages import counted
from dropstone_plugins.tools.shared.paths import missing, shown
from dropstone_plugins.tools.shared.ripgrep import has_ripgrep, needs_own_rules

MOST_LINES = 2000


async def search(call: ToolInput, pattern: str, name: str, include: str) -> ToolResult:
    path = call.path(name)
    if not (path.is_dir() or path.is_file()):
        raise ToolError(f"{name} is not a file or a folder.") if path.exists() else missing(path, name)
    if "\n" in pattern or "\0" in pattern:
        raise ToolError("Invalid pattern: it must be one line of text, as each line is searched by itself.")
    target = path.resolve()
    engine, counts = await _count(call.session, pattern, target, Glob(include, target))
    readable, hidden = await readable_files(call, target, counts, MOST_LINES)
    rows = await _rows(engine, readable, call.session.app.cwd)
    for it in hidden:
        del counts[it]
    summary = f"{counted(sum(counts.values()), 'match', 'matches')} in {counted(len(counts), 'file')}"
    if sum(counts.values()) > MOST_LINES:
        rows.append(f"[The first {len(rows):,} of {summary}. Narrow the pattern, path or include.]")
    if hidden:
        rows.append(f"[{counted(len(hidden), 'matching file')} hidden: reading needs approval or is denied.]")
    return ToolResult("\n".join(rows) or "No matches.", display={"summary": summary if counts else "no matches"})


async def _count(session: Session, pattern: str, target: Path, glob: Glob) -> tuple[Engine, dict[str, int]]:
    """The engine that suits the ignore files, and its number of matches in each file, sorted by path."""
    engine = _engine(session, pattern, own_rules=False)
    counts = await engine.count(target, glob)
    if os.path.isdir(target) and needs_own_rules(target, session.app.root, sorted(counts)[:MOST_LINES]):
        engine = _engine(session, pattern, own_rules=True)
        counts = await engine.count(target, glob)
    return engine, dict(sorted(counts.items()))


def _engine(session: Session, pattern: str, own_rules: bool) -> Engine:
    if has_ripgrep() and not own_rules:
        from dropstone_plugins.tools.grep.with_ripgrep import RipgrepEngine

        return RipgrepEngine(session, pattern)
    from dropstone_plugins.tools.grep.with_re2 import Re2Engine

    return Re2Engine(session, pattern, own_rules)


async def _rows(engine: Engine, paths: list[str], cwd: Path) -> list[str]:
    names = {path: shown(path, cwd) for path in paths}
    binary = dict.fromkeys(path for path in paths if is_binary(first_bytes(path)))
    hits = sorted(await engine.lines([path for path in paths if path not in binary], MOST_LINES))
    rows = [f"{names[hit.path]}:{hit.line}:{hit.text}" for hit in hits[:MOST_LINES]]
    return rows + [f"{names[path]}: binary file matches" for path in binary]
