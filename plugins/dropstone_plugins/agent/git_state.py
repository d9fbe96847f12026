"""Tell the model the branch, the changed and staged files and the recent commits, whenever a prompt finds them new."""

import anyio

from dropstone import Session, hookimpl
from dropstone_plugins.common.git import git, without_filters

PATIENCE_SECONDS = 5
SHOWN_FILES = 40
# Finding renames takes old content, which a partial clone may not have.
STATUS = ("status", "--porcelain", "--branch", "--ignore-submodules=dirty", "--no-renames")


@hookimpl
async def turn_start(session: Session) -> None:
    root = session.app.root
    if root is None or not (root / ".git").exists():
        return
    state = session.root.history.notices.get("git") if session.parent else await _describe(session)
    if state:
        await session.announce("git", state)


async def _describe(session: Session) -> str:
    found: dict[str, list[str]] = {}

    async def ask(name: str, *words: str) -> None:
        found[name] = (await git(session, *words) or b"").decode(errors="replace").splitlines()

    with anyio.move_on_after(PATIENCE_SECONDS):
        async with anyio.create_task_group() as together:
            together.start_soon(ask, "log", "log", "-5", "--no-color", "--format=%h %<(100,trunc)%s")
            options = [*await without_filters(session), "-c", "core.quotePath=false"]
            await ask("status", *options, *STATUS)
    lines = []
    if status := found.get("status"):
        branch, *files = status
        files.sort(key=lambda line: line[0] in " ?")  # Staged ones first, as the list may be cut.
        lines += [f"Git branch: {branch.removeprefix('## ')}"]
        lines += ["Changes (first column staged, second unstaged):" if files else "No uncommitted changes."]
        lines += files[:SHOWN_FILES] + [f"… and {len(files) - SHOWN_FILES} more"] * (len(files) > SHOWN_FILES)
    if commits := found.get("log"):
        lines += ["Recent commits:", *(commit.rstrip() for commit in commits)]
    return "\n".join(lines)
