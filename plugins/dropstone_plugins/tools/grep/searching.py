"""Search, and show only what `read` would."""

from pathlib import Path

from dropstone import Session, ToolError, ToolInput, ToolResult, judge
from dropstone_plugins.common.secrets import is_secret
from dropstone_plugins.tools.grep.hits import Engine
from dropstone_plugins.tools.shared.content import SNIFFED_BYTES, is_binary
from dropstone_plugins.tools.shared.globs import Glob
from dropstone_plugins.tools.shared.pages import counted
from dropstone_plugins.tools.shared.paths import as_read, judge_reading, missing, shown
from dropstone_plugins.tools.shared.ripgrep import has_ripgrep

MOST_LINES = 5000


async def search(call: ToolInput, pattern: str, name: str, include: str) -> ToolResult:
    path = call.path(name)
    if not (path.is_dir() or path.is_file()):
        raise ToolError(f"{name} is not a file or a folder.") if path.exists() else missing(path, name)
    if "\n" in pattern or "\0" in pattern:
        raise ToolError("Invalid pattern: it must be one line of text, as each line is searched by itself.")
    engine, target = _engine(call.session, pattern), path.resolve()
    counts = dict(sorted((await engine.count(target, Glob(include, target))).items()))
    readable, hidden = await _readable(call, counts, target)
    rows = await _rows(engine, readable, call.session.app.cwd)
    for it in hidden:
        del counts[it]
    summary = f"{counted(sum(counts.values()), 'match', 'matches')} in {counted(len(counts), 'file')}"
    if sum(counts.values()) > MOST_LINES:
        rows.append(f"[The first {len(rows):,} of {summary}. Narrow the pattern, path or include.]")
    if hidden:
        rows.append(f"[{counted(len(hidden), 'matching file')} hidden: reading needs approval or is denied.]")
    return ToolResult("\n".join(rows) or "No matches.", display={"summary": summary if counts else "no matches"})


def _engine(session: Session, pattern: str) -> Engine:
    if has_ripgrep():
        from dropstone_plugins.tools.grep.with_ripgrep import RipgrepEngine

        return RipgrepEngine(session, pattern)
    from dropstone_plugins.tools.grep.with_re2 import Re2Engine

    return Re2Engine(session, pattern)


async def _readable(call: ToolInput, counts: dict[str, int], target: Path) -> tuple[list[str], list[str]]:
    """The first files that may be shown, enough to fill the result, and those among them that may not."""
    app, room, askers = call.session.app, MOST_LINES, set()
    # A search that ran unasked stays that way. One that was approved, as outside the project, may ask for its files.
    may_ask = app.options.auto or (await judge(call))[0] == "ask"
    files: dict[str, list[str]] = {"allow": [], "ask": [], "deny": []}
    for name, count in counts.items():
        if room <= 0:
            break
        action, plugins = await judge_reading(call, path := Path(name))
        if action == "ask" and may_ask and (path == target or not is_secret(app, path)):
            askers.update(plugins)
        elif action == "ask":
            action = "deny"
        files[action].append(name)
        room -= count if action != "deny" else 0
    if files["ask"] and await _approved(call, files["ask"], sorted(askers)):
        return sorted(files["allow"] + files["ask"]), files["deny"]
    return files["allow"], files["ask"] + files["deny"]


async def _approved(call: ToolInput, names: list[str], askers: list[str]) -> bool:
    reading = await as_read(call, *map(Path, names))
    try:
        return await call.session.app.hooks.first("permission_approve", input=reading, asked_by=askers) is True
    except PermissionError:
        return False


async def _rows(engine: Engine, paths: list[str], cwd: Path) -> list[str]:
    names, binary = {path: shown(path, cwd) for path in paths}, dict.fromkeys(filter(_is_binary_file, paths))
    hits = sorted(await engine.lines([path for path in paths if path not in binary], MOST_LINES))
    rows = [f"{names[hit.path]}:{hit.line}:{hit.text}" for hit in hits[:MOST_LINES]]
    return rows + [f"{names[path]}: binary file matches" for path in binary]


def _is_binary_file(path: str) -> bool:
    try:
        with open(path, "rb", buffering=0) as file:
            return is_binary(file.read(SNIFFED_BYTES))
    except OSError:  # It went away; the search will pass over it.
        return False
