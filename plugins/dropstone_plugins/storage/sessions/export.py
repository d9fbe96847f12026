"""A session's whole log as a document."""

import json
from collections.abc import Iterator, Sequence

from dropstone import AssistantMessage, Compaction, Entry, Notice, SessionInfo, ToolResult, UserMessage, encode_entry
from dropstone_plugins.common.markdown import fenced


def as_json(info: SessionInfo, entries: Sequence[Entry]) -> str:
    return json.dumps({"version": 1, **vars(info), "entries": [json.loads(encode_entry(it)) for it in entries]})


def as_markdown(info: SessionInfo, entries: Sequence[Entry]) -> str:
    blocks = [f"# {info.title or 'Untitled'}", f"Session `{info.id}` in `{info.directory}`"]
    return "\n\n".join(blocks + [block for entry in entries for block in _blocks(entry)]) + "\n"


def _blocks(entry: Entry) -> Iterator[str]:
    match entry:
        case UserMessage():
            yield from ("## User", entry.text)
        case AssistantMessage():
            if entry.text:
                yield from ("## Dropstone", entry.text)
            yield from (f"**Call: {call.name}**\n\n{fenced(call.arguments, 'json')}" for call in entry.calls)
        case ToolResult():
            yield f"**{'Failure' if entry.error else 'Result'}: {entry.tool}**\n\n{fenced(entry.output)}"
        case Notice() if not entry.topic:
            yield f"**Notice**\n\n{fenced(entry.text)}"
        case Compaction():
            yield "*The context was compacted here.*"
