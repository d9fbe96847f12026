"""What a session stores and a model is sent. An entry never changes once it is appended."""

import json
from dataclasses import dataclass, field, is_dataclass
from typing import Any, Literal, get_args

Json = dict[str, Any]


@dataclass
class Image:
    """A picture, with its bytes in base64."""

    media_type: str
    data: str


@dataclass
class Usage:
    """Tokens and dollars. `input` includes cached tokens; a `cost` of None is unknown."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cost: float | None = None

    def __add__(self, other: "Usage") -> "Usage":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        sums: list[Any] = [None if None in pair else sum(pair) for pair in pairs]
        return Usage(*sums)


@dataclass
class ToolCall:
    """A call as the model wrote it: `arguments` may not be valid JSON."""

    id: str
    name: str
    arguments: str


@dataclass
class UserMessage:
    """The user's own words."""

    text: str
    images: list[Image] = field(default_factory=list)


@dataclass
class Notice:
    """Something Dropstone tells the model. A later notice on the same `topic` supersedes it."""

    text: str
    topic: str = ""
    images: list[Image] = field(default_factory=list)


@dataclass
class AssistantMessage:
    """One reply. `opaque` belongs to the provider that wrote it: signatures, reasoning items."""

    text: str = ""
    reasoning: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    model: str = ""
    stop: Literal["end", "length", "refusal", "interrupted"] = "end"
    usage: Usage | None = None
    opaque: Json = field(default_factory=dict)


@dataclass
class ToolResult:
    """The model reads `output` and `images`; `display` is for UIs alone.

    The kernel sets `title`, `seconds` and `refused` in `display`.
    Tools may add `summary`, `diff` (unified), `exit_code` and `todos`.
    """

    output: str
    error: bool = False
    images: list[Image] = field(default_factory=list)
    display: Json = field(default_factory=dict)
    call_id: str = ""
    tool: str = ""


Message = UserMessage | Notice | AssistantMessage | ToolResult


@dataclass
class Compaction:
    """From here on, `messages` stand in for all that came before."""

    messages: list[Message]


@dataclass
class Record:
    """A plugin's own state, as JSON. The model never sees it."""

    key: str
    value: Any


Entry = Message | Compaction | Record | Usage

_KINDS = {kind.__name__: kind for kind in (*get_args(Entry), Image, ToolCall)}
_NESTED = ("images", "calls", "messages")


def encode_entry(entry: Entry) -> str:
    """One line of ASCII JSON, for a store to keep."""
    return json.dumps(entry, default=_fields, separators=(",", ":"))


def _fields(part: object) -> Json | str:
    """Whatever else a plugin put in `display`, such as a path, is kept as its text."""
    return {"type": type(part).__name__, **vars(part)} if is_dataclass(part) else str(part)


def decode_entry(line: str) -> Entry:
    """Read what `encode_entry` wrote. Raises ValueError for anything else."""
    try:
        entry: Entry = _build(json.loads(line))
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"not a session entry: {line[:80]!r}") from error
    return entry


def _build(fields: Json) -> Any:
    kind = _KINDS[fields.pop("type")]
    fields |= {name: [_build(part) for part in fields[name]] for name in _NESTED if fields.get(name)}
    if fields.get("usage"):
        fields["usage"] = _build(fields["usage"])
    return kind(**fields)
