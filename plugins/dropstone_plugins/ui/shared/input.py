"""What a line of input means in every UI: `/command`, `!command` or a prompt with `@path` attachments."""

import os
import re
from collections.abc import Iterable, Iterator

import anyio

from dropstone import Command, Entry, Notice, Record, Session, ToolResult, UserMessage
from dropstone_plugins.common.user_calls import user_call

OWN_COMMAND = "ui.own_command"
_COMMAND = re.compile(r"/([\w:.-]+)(?:\s|$)")
_MENTION = re.compile(r'(?<!\S)@(?:"([^"\n]+)"|(\S+))')


def is_prompt(line: str) -> bool:
    """A line may start with a path, such as /tmp or /etc/hosts, without being a command."""
    command = _COMMAND.match(line)
    return not line.startswith("!") and (not command or os.path.exists(f"/{command[1]}"))


async def find_command(session: Session, line: str) -> tuple[Command, str] | None:
    """The slash command that a line names, and its arguments."""
    match = re.fullmatch(r"/(\S+)\s*(.*)", line.strip(), re.S)
    command = (await session.commands()).get(match[1]) if match else None
    return (command, match[2]) if match and command else None


async def run_shell(session: Session, command: str) -> ToolResult:
    """Run the user's own command and add its output to the conversation."""
    try:
        result = await user_call(session, "bash", {"command": command})
    except anyio.get_cancelled_exc_class():  # What it printed has passed no redactor, so the model cannot have it.
        await session.append(Notice(f"The user ran `{command}` and stopped it. Its output was not kept."))
        await session.append(Record(OWN_COMMAND, {"command": command}))
        raise
    await session.append(Notice(f"The user ran `{command}`:\n{result.output}"))
    await session.append(Record(OWN_COMMAND, {"command": command, "result": vars(result) | {"images": []}}))
    return result


def with_own_commands(entries: Iterable[Entry]) -> Iterator[Entry]:
    """A log to show again: each `!command` is the line that was typed, then its result."""
    for entry in entries:
        if isinstance(entry, Record) and entry.key == OWN_COMMAND:
            yield UserMessage(f"!{entry.value['command']}")
            if "result" in entry.value:
                yield ToolResult(**entry.value["result"])
        else:
            yield entry


async def attach(session: Session, path: str) -> ToolResult:
    """Add a file, folder or image to the conversation."""
    result = await user_call(session, "read", {"filePath": path})
    if not result.error:
        await session.append(Notice(f"The user attached {path}:\n{result.output}", images=result.images))
    return result


async def attach_mentions(session: Session, text: str) -> None:
    """Attach each `@path` or `@"path with spaces"` that exists, as in `@a.py:12` too. Any other is just a word."""
    found = []
    for quoted, bare in _MENTION.findall(text):
        spellings = [quoted] if quoted else [bare, bare.rstrip(".,;:!?)'\""), re.split(r"[:#]L?\d", bare)[0]]
        found += [it for it in spellings if it and os.path.exists(session.app.cwd / os.path.expanduser(it))][:1]
    for path in dict.fromkeys(found):
        await attach(session, path)
