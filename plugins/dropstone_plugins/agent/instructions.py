"""AGENTS.md: the user's and the project's in the system prompt, nested ones when their folder is touched."""

import os
from contextlib import suppress
from pathlib import Path

from dropstone import Alert, Command, Reply, Session, ToolInput, ToolResult, hookimpl
from dropstone_plugins.common.line_paths import folders_named
from dropstone_plugins.common.secrets import loads_unasked

SIZE_LIMIT = 256 * 1024
INIT = """Study this project, then write AGENTS.md at its root, or improve the one that is there. It is for a coding \
agent that is new here: the exact commands to build, test (one test too) and lint, the layout, the conventions, and \
the traps. State only what you saw in the project, take over rules from any CLAUDE.md, .cursorrules or CONTRIBUTING \
file, and keep it under 60 lines."""


class Nested:
    """The folders that calls have touched, and the instructions found in them."""

    def __init__(self) -> None:
        self.visited: set[Path] = set()
        self.found: dict[Path, str] = {}


@hookimpl
async def prompt_sections(session: Session) -> dict[str, str]:
    app = session.app
    personal = _first_file(
        app.config_dir / "AGENTS.md", app.config_dir / "CLAUDE.md", Path.home() / ".claude/CLAUDE.md"
    )
    texts = [await _read(session, personal)] if personal else []
    texts += [await _read_folder(session, folder) for folder in app.project_dirs]
    return {"AGENTS.md": "\n\n".join(filter(None, texts))}


@hookimpl
async def tool_execute_after(input: ToolInput, output: ToolResult) -> None:
    if output.display.get("refused"):
        return
    access = input.access
    workdir = access.workdir or input.session.app.cwd
    for path in (*access.reads, *access.writes, workdir, *map(Path, folders_named(access.command, workdir))):
        if path not in input.session.state(Nested).visited:
            with suppress(ValueError):  # The model can write names that no file can have.
                await _visit(input.session, Path(os.path.realpath(path)))


@hookimpl
async def step_start(session: Session) -> None:
    for folder, text in session.state(Nested).found.items():
        await session.announce(f"instructions {folder}", text)


@hookimpl
def register_commands() -> list[Command]:
    async def init(session: Session, wishes: str) -> Reply:
        return Reply(prompt=f"{INIT} {wishes}".strip())

    return [Command("init", "Write a first AGENTS.md for this project", init)]


async def _visit(session: Session, resolved: Path) -> None:
    app, nested = session.app, session.state(Nested)
    for folder in (*reversed(resolved.parents), resolved):
        if folder not in nested.visited:
            nested.visited.add(folder)
            is_nested = app.in_project(folder) and folder not in app.project_dirs
            if is_nested and (text := await _read_folder(session, folder)):
                nested.found[folder] = text


def _first_file(*paths: Path) -> Path | None:
    return next(filter(os.path.isfile, paths), None)


async def _read_folder(session: Session, folder: Path) -> str:
    path = _first_file(folder / "AGENTS.md", folder / "CLAUDE.md")
    if path and not loads_unasked(session.app, path):
        await session.emit(Alert(f"{path} was not loaded: it links to a secret or out of the project."))
        return ""
    return await _read(session, path) if path else ""


async def _read(session: Session, path: Path) -> str:
    try:
        if path.stat().st_size > SIZE_LIMIT:
            raise OSError("it is larger than 256 KiB")
        text = path.read_text("utf-8-sig", errors="replace").strip()
    except OSError as error:
        await session.emit(Alert(f"{path} was not loaded: {error.strerror or error}."))
        return ""
    if "\ufffd" in text or "\0" in text:
        await session.emit(Alert(f"{path} is not UTF-8, so some of it is unreadable. Save it as UTF-8."))
    return f"Instructions from {path}, for work in its scope:\n{text}" if text else ""
