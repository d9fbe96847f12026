"""What plugins hand to the kernel and to each other, tools and settings aside."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from dropstone.events import Event
from dropstone.messages import Entry, Message

if TYPE_CHECKING:
    from dropstone.session import Session
    from dropstone.tools import Tool, ToolInput


class Agent(NamedTuple):
    """A way of working: a mode of the main session, a subagent, or both."""

    name: str
    description: str = ""
    prompt: str = ""
    model: str = ""  # provider/model, or a tier's name
    read_only: bool = False
    permission: Mapping[str, Any] | str | None = None  # as in the configuration
    subagent: bool = False
    tools: Sequence[str] | None = None  # the only ones that it may use, with wildcards
    steps: int | None = None  # the most replies for one prompt

    def may_use(self, tool: str) -> bool:
        return self.tools is None or any(fnmatchcase(tool, pattern) for pattern in self.tools)


class Model(NamedTuple):
    """A chosen model. `options` is what the provider plugin for `api` needs to reach it."""

    provider: str
    name: str
    api: str
    context: int
    output: int
    effort: str = "medium"
    options: Any = None

    @property
    def id(self) -> str:
        return f"{self.provider}/{self.name}"


class ModelRequest(NamedTuple):
    """One call to a model. The provider passes `Delta` and `Retry` events to `emit`."""

    model: Model
    system: str
    messages: Sequence[Message]
    tools: Sequence[Tool]
    emit: Callable[[Event], Awaitable[None]]


class Reply(NamedTuple):
    """What the UI does after a slash command: show `text` and `diff`, send `prompt`, put `draft` in the input."""

    text: str = ""
    diff: str = ""
    prompt: str = ""
    draft: str = ""


class Command(NamedTuple):
    """A slash command. `run` gets all that was typed after the name, and fails with a `DropstoneError`."""

    name: str
    description: str
    run: Callable[[Session, str], Awaitable[Reply]]
    hint: str = ""


@dataclass
class Process:
    """A child about to start. `call` is the tool call whose command this is; None for a server or helper."""

    argv: list[str]
    cwd: Path
    env: dict[str, str]
    call: ToolInput | None = None


@dataclass
class SessionInfo:
    """What a list of sessions shows. Times are Unix seconds; `parent` is set for a subagent."""

    id: str
    directory: str
    title: str = ""
    created: float = 0
    updated: float = 0
    parent: str | None = None


class Store(Protocol):
    """Where sessions live. Failures are raised as `DropstoneError`."""

    async def append(self, info: SessionInfo, entries: Sequence[Entry]) -> None:
        """Save `info` and add `entries` to its log, so that they outlive a crash."""

    async def load(self, session_id: str) -> list[Entry]:
        """A session's whole log, oldest first."""

    async def sessions(self) -> list[SessionInfo]:
        """Every session, most recently updated first."""

    async def delete(self, session_id: str) -> None:
        """Remove a session and its log."""

    async def aclose(self) -> None:
        """Release what the store holds."""
