"""Tool calls as the editor shows them: pending, then running, then done."""

import json
import os
import time
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from acp import schema

from dropstone import Approval, Json, Session, ToolCall, ToolProgress, ToolResult, ToolStarted
from dropstone_plugins.common.markdown import fenced
from dropstone_plugins.common.text import printable, visible
from dropstone_plugins.ui.acp.editor import Editor, image_block, text_block
from dropstone_plugins.ui.shared.diffs import Hunk, Names, read_diff

KINDS: dict[str, schema.ToolKind] = {
    "read": "read",
    "skill": "read",
    "edit": "edit",
    "write": "edit",
    "apply_patch": "edit",
    "grep": "search",
    "glob": "search",
    "lsp": "search",
    "bash": "execute",
    "bash_job": "execute",
    "webfetch": "fetch",
    "websearch": "fetch",
    "task": "think",
    "todowrite": "think",
}
TAIL_CHARACTERS = 4000
PROGRESS_SECONDS = 0.1  # Each update replaces the whole content, so a noisy command must not send one a line.


@dataclass
class _Open:
    id: str
    tail: str = ""
    shown_at: float = 0


class Calls:
    """Gives calls ids of its own: some servers number them from 0 in every reply."""

    def __init__(self, editor: Editor) -> None:
        self._editor, self._serial = editor, count(1)
        self._open: dict[tuple[str, str], _Open] = {}

    async def plan(self, session: Session, call: ToolCall) -> None:
        try:
            args = json.loads(call.arguments)
        except (ValueError, RecursionError):
            args = {}
        await self._announce(session, call.id, call.name, args if isinstance(args, dict) else {})

    async def proposal(self, session: Session, approval: Approval) -> schema.ToolCallUpdate:
        call = await self._find(session, approval.call_id, approval.tool)
        content, locations = _changes(session.app.cwd, approval.diff)
        reasons = [_text(fenced(visible("\n".join(approval.reasons))))] if approval.reasons else []
        return schema.ToolCallUpdate(
            tool_call_id=call.id,
            title=_title(session, approval.tool, approval.title),
            kind=KINDS.get(approval.tool, "other"),
            content=reasons + content,
            locations=locations or None,
        )

    async def start(self, session: Session, event: ToolStarted) -> None:
        call = await self._find(session, event.call_id, event.tool)
        title = _title(session, event.tool, _task_title(event.args) if event.tool == "task" else event.title)
        await self._update(call, status="in_progress", title=title, locations=_locations(session.app.cwd, event.args))

    async def progress(self, session: Session, event: ToolProgress) -> None:
        if call := self._open.get((session.id, event.call_id)):
            call.tail = (call.tail + event.text)[-TAIL_CHARACTERS:]
            if time.monotonic() - call.shown_at >= PROGRESS_SECONDS:
                call.shown_at = time.monotonic()
                await self._update(call, content=[_text(fenced(call.tail))])

    async def finish(self, session: Session, result: ToolResult) -> None:
        call = await self._find(session, result.call_id, result.tool)
        del self._open[session.id, result.call_id]
        content, locations = _changes(session.app.cwd, result.display.get("diff") or "")
        content.append(_text(fenced(result.output)))
        content += [schema.ContentToolCallContent(content=image_block(it)) for it in result.images]
        title = result.display.get("title") and _title(session, result.tool, result.display["title"])
        status = "failed" if result.error else "completed"
        await self._update(call, status=status, title=title or None, content=content, locations=locations or None)

    async def fail_unfinished(self) -> None:
        while self._open:
            await self._update(self._open.popitem()[1], status="failed")

    async def _find(self, session: Session, call_id: str, tool: str) -> _Open:
        """The user's own calls are in no reply, so they are announced when first heard of."""
        return self._open.get((session.id, call_id)) or await self._announce(session, call_id, tool, {})

    async def _announce(self, session: Session, call_id: str, tool: str, args: Json) -> _Open:
        call = self._open[session.id, call_id] = _Open(f"call-{next(self._serial)}")
        start = schema.ToolCallStart(
            tool_call_id=call.id,
            title=_title(session, tool, ""),
            kind=KINDS.get(tool, "other"),
            status="pending",
            locations=_locations(session.app.cwd, args),
            raw_input=json.loads(json.dumps(args, ensure_ascii=False).encode(errors="replace")) or None,
        )
        await self._editor.send(start)
        return call

    async def _update(self, call: _Open, **fields: Any) -> None:
        await self._editor.send(schema.ToolCallProgress(tool_call_id=call.id, **fields))


def _title(session: Session, tool: str, subject: str) -> str:
    who = f"[{session.agent.name}] " if session.parent else ""
    return visible(f"{who}{tool} {subject}".strip())


def _task_title(args: Json) -> str:
    return f"{args.get('subagent_type')}: {args.get('description')}"


def _text(text: str) -> schema.ContentToolCallContent:
    return schema.ContentToolCallContent(content=text_block(text))


def _absolute(cwd: Path, name: str) -> str:
    return os.path.normpath(cwd / os.path.expanduser(printable(name)))


def _locations(cwd: Path, args: Json) -> list[schema.ToolCallLocation] | None:
    path, line = args.get("filePath") or args.get("path"), args.get("line") or args.get("offset")
    if not isinstance(path, str):
        return None
    return [schema.ToolCallLocation(path=_absolute(cwd, path), line=line if type(line) is int and line > 0 else None)]


def _changes(cwd: Path, diff: str) -> tuple[list[Any], list[schema.ToolCallLocation]]:
    """Editors want the text before and after each change, and where it is."""
    parts, content, locations = list(read_diff(diff)), list[Any](), []
    hunks = [it for it in parts if isinstance(it, Hunk)]
    for hunk in hunks:
        path = _absolute(cwd, hunk.names.new or hunk.names.old)
        old = visible(hunk.side("-")) if hunk.names.old else None
        content.append(schema.FileEditToolCallContent(path=path, old_text=old, new_text=visible(hunk.side("+"))))
        locations.append(schema.ToolCallLocation(path=path, line=hunk.start))
    # A binary or empty file, a move and a diff that was cut short have no faithful before and after.
    files = {it for it in parts if isinstance(it, Names)}
    moved = any(it.old and it.new and it.old != it.new for it in files)
    if diff and (moved or not hunks or not all(it.whole for it in hunks) or files - {it.names for it in hunks}):
        content.append(_text(fenced(visible(diff.replace("\r\n", "\n")), "diff")))
    return content, locations
