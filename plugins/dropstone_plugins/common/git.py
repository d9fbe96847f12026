"""Ask git about a project without changing it, running its code or contacting its servers."""

from collections.abc import Sequence

from dropstone import Session
from dropstone_plugins.common.processes import capture, prepare_process

# A folder that arrived with its own .git/config can name programs for git to run.
INERT = ("--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "log.showSignature=false")
# A partial clone would ask its server for what it lacks. An empty list allows no protocol.
OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}


async def git(session: Session, *words: str, index: str = "") -> bytes | None:
    """The output of a git command at the project's root; None if it fails or git is missing."""
    env = OFFLINE | {"DROPSTONE_EMPTY": ""} | ({"GIT_INDEX_FILE": index} if index else {})
    process = await prepare_process(session, ["git", *INERT, *words], session.app.root, env)
    try:
        code, output = await capture(process)
    except FileNotFoundError:
        return None
    return None if code else output


async def without_filters(session: Session) -> Sequence[str]:
    """Options for `git status` and `git diff`, which would otherwise run the repository's clean filters."""
    keys = await git(session, "config", "--null", "--name-only", "--get-regexp", r"^filter\..*\.(clean|process)$")
    names = {key.rpartition(".")[0] for key in (keys or b"").decode(errors="surrogateescape").split("\0") if key}
    settings = ("clean", "process", "required")
    return [f"--config-env={name}.{setting}=DROPSTONE_EMPTY" for name in sorted(names) for setting in settings]
