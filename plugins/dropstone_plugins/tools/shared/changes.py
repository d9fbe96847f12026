"""What every edit tool does once it knows the new content: check it, show it, and save all of it or none."""

import os
import stat
from collections.abc import Callable, Sequence
from pathlib import Path

import anyio.to_thread

from dropstone import ToolError, ToolInput, ToolResult, describe
from dropstone_plugins.common.reading import judge_reading
from dropstone_plugins.common.secrets import is_secret
from dropstone_plugins.tools.shared.content import is_binary, mixes_encodings
from dropstone_plugins.tools.shared.diffs import unified_diff
from dropstone_plugins.tools.shared.paths import missing, shown
from dropstone_plugins.tools.shared.saving import Change, save
from dropstone_plugins.tools.shared.seen import changed_unseen, fingerprint, remember

LARGEST_FILE = 1 << 30
UNKNOWN = "\N{REPLACEMENT CHARACTER}".encode()
SECRET_NOTE = "\\ It may hold secrets, so the session does not keep its diff\n"


Plan = Callable[[ToolInput], Sequence[Change]]


class Miss(ToolError):
    """The text to replace is not in the file. `nearest` quotes the file, so it is only for a model that may read it."""

    def __init__(self, message: str, path: Path, nearest: str) -> None:
        super().__init__(message)
        self.path, self.nearest = path, nearest

    def explained(self, quoting: bool) -> ToolError:
        return ToolError(f"{self} Nothing was changed.{self.nearest if quoting else ''}")


def load(path: Path, name: str) -> bytes:
    """The content of a file that is about to be changed."""
    if not path.exists():
        raise missing(path, name)
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise ToolError(f"{name} is {'a folder' if path.is_dir() else 'not a regular file'}.")
    if status.st_size > LARGEST_FILE:
        raise ToolError(f"{name} is larger than 1 GiB. Change it with a command.")
    if not os.access(path, os.W_OK):
        raise ToolError(f"{name} is read-only.")
    return path.read_bytes()


def preview(call: ToolInput, plan: Plan) -> str:
    """The diff that a call would make; none if it is going to fail."""
    try:
        return "".join(_diff(it, call.session.app.cwd) for it in plan(call))
    except (ToolError, OSError, UnicodeError):
        return ""


async def rehearse(call: ToolInput, plan: Plan) -> None:
    """Raise what the call would, so that nobody is asked to approve a change that cannot be made.

    Whether an edit fits tells something of a file's content, so this is only for files that the model may read.
    """
    if call.session.app.options.auto or not await _may_read(call, call.access.writes):
        return
    try:
        await anyio.to_thread.run_sync(_checked, call, plan)
    except Miss as miss:
        raise miss.explained(quoting=True) from miss
    except (OSError, UnicodeError) as error:
        raise ToolError(describe(error)) from error


async def carry_out(call: ToolInput, plan: Plan) -> ToolResult:
    cwd, seen = call.session.app.cwd, {}

    def work() -> ToolResult:
        changes = _checked(call, plan)
        # An edit does not show the model what someone else changed in the rest of the file.
        known = [it for it in changes if not changed_unseen(call.session, it.source or it.path)]
        diff = "".join(_diff(it, cwd, secret=_quotes_a_secret(call, it)) for it in changes)
        try:
            save(changes)
        except OSError as error:
            hint = ". Its folder must be writable too." * isinstance(error, PermissionError)
            raise ToolError(f"Could not save: {error}{hint}") from error
        seen.update({it.path: fingerprint(it.path) for it in known if it.path.is_file()})
        return ToolResult("\n".join(_describe(it, cwd) for it in changes), display={"diff": diff})

    try:
        result = await anyio.to_thread.run_sync(work)
    except Miss as miss:
        raise miss.explained(quoting=await _may_read(call, [miss.path])) from miss
    for path, content in seen.items():
        await remember(call.session, path, content)
    return result


async def _may_read(call: ToolInput, paths: Sequence[Path]) -> bool:
    return all([(await judge_reading(call, path))[0] == "allow" for path in paths])


def _checked(call: ToolInput, plan: Plan) -> Sequence[Change]:
    changes = plan(call)
    for change in changes:
        _check_encoding(change, call.session.app.cwd)
    return changes


def _check_encoding(change: Change, cwd: Path) -> None:
    before, after = change.before or b"", change.after or b""
    if not after.isascii() and after.count(UNKNOWN) > before.count(UNKNOWN):
        try:
            before.decode()
        except UnicodeDecodeError as error:
            raise ToolError(
                f"{shown(change.path, cwd)} is not UTF-8, and {UNKNOWN.decode()} would replace the bytes that it "
                "stands for. Nothing was changed. Use edit on the text around them."
            ) from error


def _quotes_a_secret(call: ToolInput, change: Change) -> bool:
    """A result's diff is stored and exported with the session. An approval's is only shown."""
    source = (change.source or change.path).resolve()
    names = [source, *(it for it in call.access.writes if it.resolve() == source)]  # `.env` may be a link.
    return bool(change.before) and any(is_secret(call.session.app, it) for it in names)


def _diff(change: Change, cwd: Path, secret: bool = False) -> str:
    old = "" if change.before is None else shown(change.source or change.path, cwd)
    new = "" if change.after is None else shown(change.path, cwd)
    before, after = change.before or b"", change.after or b""
    if before != after and (secret or is_binary(before) or is_binary(after)):
        return unified_diff(old, new, b"", b"") + (SECRET_NOTE if secret else "Binary files differ\n")
    return unified_diff(old, new, before, after)


def _describe(change: Change, cwd: Path) -> str:
    name = shown(change.path, cwd)
    if change.source:
        return f"Moved {shown(change.source, cwd)} to {name}."
    if change.before == change.after and change.executable is None:
        return f"{name} already reads like this. Its line endings are kept."
    if mixes_encodings(change.before or b"", change.after or b""):
        return f"Updated {name}. It is not UTF-8, but your new characters are: they may need converting."
    return f"{'Created' if change.before is None else 'Deleted' if change.after is None else 'Updated'} {name}."
