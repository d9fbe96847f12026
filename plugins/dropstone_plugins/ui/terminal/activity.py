"""What is going on right now: running calls, subagents, and the line with the spinner."""

import math
import time
from collections.abc import Iterator

from rich.text import Text

from dropstone import Retry, Session, ToolResult, ToolStarted
from dropstone_plugins.ui.terminal.calls import GUTTER, OUTPUT_LINES, duration, heading, output_lines
from dropstone_plugins.ui.terminal.paint import INDENT, Painter, one_line, plain

SPINNER, SPIN_SECONDS = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏", 0.1
KEPT_OUTPUT = 4000


class RunningCall:
    def __init__(self, event: ToolStarted) -> None:
        self.event, self.started, self.output = event, time.monotonic(), ""

    def add(self, text: str) -> None:
        self.output = (self.output + text[-KEPT_OUTPUT:])[-KEPT_OUTPUT:]

    def rows(self, painter: Painter) -> Iterator[str]:
        seconds = time.monotonic() - self.started
        elapsed = Text(f" · {duration(seconds)}" if seconds >= 1 else "", "dim")
        yield painter.cropped(heading(Text("●", "cyan"), self.event.tool, self.event.title), keep=elapsed)
        for line in output_lines(self.output)[-OUTPUT_LINES:]:
            yield painter.cropped(GUTTER, plain(line, "dim"))

    def completed_by(self, result: ToolResult) -> ToolResult:
        """A result with no title is the loop's word that the call was stopped: what it printed says more."""
        return result if "title" in result.display else self.cut_short()

    def cut_short(self) -> ToolResult:
        """The result to show for a call that was stopped before it had one."""
        display = {"title": self.event.title, "summary": "stopped", "exit_code": None}
        return ToolResult(self.output, True, display=display, call_id=self.event.call_id, tool=self.event.tool)


class Subagent:
    def __init__(self, session: Session) -> None:
        self.name, self.calls, self.doing = session.agent.name, 0, "thinking"

    def row(self, painter: Painter) -> str:
        count = Text(f" · {self.calls} call{'s' * (self.calls != 1)}" if self.calls else "", "dim")
        return painter.cropped(f"{INDENT}↳ ", one_line(self.name), " ", one_line(self.doing, "dim"), keep=count)


class Activity:
    def __init__(self) -> None:
        self.label = ""  # empty when idle
        self.calls: dict[str, RunningCall] = {}
        self.subagents: dict[str, Subagent] = {}
        self._started = self._retry_at = 0.0
        self._attempt = 0

    def begin(self, label: str) -> None:
        self.label, self._started, self._retry_at = label, time.monotonic(), 0

    def end(self) -> list[ToolResult]:
        """Returns what to show for calls that never finished."""
        unfinished = [call.cut_short() for call in self.calls.values()]
        self.label, self.calls, self.subagents = "", {}, {}
        return unfinished

    def count_down(self, retry: Retry) -> None:
        self._retry_at, self._attempt = time.monotonic() + retry.delay, retry.attempt

    def rows(self, painter: Painter) -> list[str]:
        calls = [row for call in self.calls.values() for row in call.rows(painter)]
        return calls + [subagent.row(painter) for subagent in self.subagents.values()]

    def status(self, painter: Painter) -> str:
        now = time.monotonic()
        spinner, label = SPINNER[int(now / SPIN_SECONDS) % len(SPINNER)], one_line(self.label)
        if now < self._retry_at:
            label = Text(f"Retry {self._attempt} in {math.ceil(self._retry_at - now)}s", "yellow")
        seconds = now - self._started
        elapsed = f"{int(seconds)}s" if seconds < 60 else duration(seconds)
        return painter.cropped(Text(f"{spinner} ", "cyan"), label, keep=Text(f" · {elapsed} · Esc to stop", "dim"))
