"""Events as lines of text or of JSON."""

import json
from abc import ABC, abstractmethod
from typing import Any, TextIO

from dropstone import (
    Alert,
    AssistantMessage,
    Compaction,
    Delta,
    Event,
    Json,
    Logged,
    Notice,
    Reply,
    Retry,
    Session,
    ToolProgress,
    ToolResult,
    ToolStarted,
    TurnFinished,
    TurnStarted,
    UserMessage,
    hookimpl,
)
from dropstone_plugins.common.console import warn
from dropstone_plugins.common.text import printable

TYPES = {
    TurnStarted: "turn_start",
    TurnFinished: "turn_finish",
    Delta: "delta",
    Retry: "retry",
    ToolStarted: "tool_start",
    ToolProgress: "tool_progress",
    Alert: "alert",
    UserMessage: "user",
    Notice: "notice",
    AssistantMessage: "assistant",
    ToolResult: "tool_result",
    Compaction: "compaction",
}
BULKY = ("opaque", "images", "messages")


class Printer(ABC):
    def __init__(self, stdout: TextIO) -> None:
        self._stdout = stdout
        self.failure: OSError | None = None

    @abstractmethod
    def show_reply(self, session: Session, reply: Reply) -> None:
        """Show what a slash command answered."""

    def _say(self, session: Session, text: str) -> None:
        try:
            print(printable(text), file=self._stdout, flush=True)
        except OSError as error:  # The agent must not work on with nobody watching.
            self.failure = error
            session.root.interrupt()


class TextPrinter(Printer):
    @hookimpl
    def ui_render(self, session: Session, event: Event) -> None:
        indent = "  " * (len(session.lineage) - 1)
        match event:
            case ToolStarted():
                warn(f"{indent}> {event.tool} {_one_line(event.title)}")
            case Logged(ToolResult(error=True) as result):
                code = result.display.get("exit_code")
                warn(f"{indent}! {result.tool}: {f'exit code {code}' if code else _one_line(result.output)}")
            case Logged(AssistantMessage(calls=[_, *_]) as reply) if reply.text.strip():
                warn(f"{indent}{reply.text.strip()}")
            case Retry():
                warn(f"{indent}{event.reason} Trying again{f' in {event.delay:.1f} s' if event.delay else ''}.")
            case Alert():
                warn(f"{indent}{event.text}")
            case TurnFinished() if event.text and not session.parent:
                self._say(session, event.text.rstrip("\n"))

    def show_reply(self, session: Session, reply: Reply) -> None:
        for text in filter(None, (reply.text, reply.diff)):
            if reply.prompt:
                warn(text)
            else:
                self._say(session, text)


class JsonPrinter(Printer):
    @hookimpl
    def ui_render(self, session: Session, event: Event) -> None:
        subject = event.entry if isinstance(event, Logged) else event
        if type(subject) not in TYPES:
            return
        fields = subject._asdict() if isinstance(subject, tuple) else vars(subject)
        if isinstance(event, TurnFinished):
            fields |= {"error": event.error and str(event.error), "usage": session.history.usage}
        elif isinstance(event, Alert):
            warn(event.text)
        self._print(session, TYPES[type(subject)], {name: it for name, it in fields.items() if name not in BULKY})

    def show_reply(self, session: Session, reply: Reply) -> None:
        self._print(session, "command", {"text": reply.text, "diff": reply.diff})

    def _print(self, session: Session, kind: str, fields: Json) -> None:
        origin = {"type": kind, "sessionID": session.id} | ({"parentID": session.parent.id} if session.parent else {})
        self._say(session, json.dumps(origin | fields, default=_plain))


def _plain(value: Any) -> Any:
    return getattr(value, "__dict__", None) or str(value)


def _one_line(text: str) -> str:
    line = " ".join(text[:1000].split())
    return line if len(line) <= 300 else f"{line[:300]}…"
