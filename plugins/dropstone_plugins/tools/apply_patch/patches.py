"""What a patch says, in either format."""

import re
from dataclasses import dataclass, field
from typing import Literal

from dropstone import ToolError

_RANGES = re.compile(r"@@ -(\d{1,12})(?:,(\d{1,12}))? \+\d+(?:,(\d{1,12}))? @@")


@dataclass
class Hunk:
    """`lines` each start with a space, `-` or `+`. `line`, `sizes` and `section` come from a numbered `@@` header."""

    lines: list[str] = field(default_factory=list)
    anchors: list[str] = field(default_factory=list)
    line: int | None = None  # from 0
    sizes: tuple[int, int] | None = None
    section: str = ""
    at_end: bool = False
    final_newline: bool | None = None  # None leaves it as the file has it

    def side(self, sign: str) -> list[str]:
        """The lines before ("-") or after ("+") the change."""
        return [line[1:] for line in self.lines if line[0] in (" ", sign)]

    def add(self, line: str) -> None:
        """Take a line of the body. An empty one is context that has lost its space."""
        if not line.startswith("\\"):
            self.lines.append(line if line.strip("\r") else f" {line}")
        elif self.lines:  # "\ No newline at end of file", about the line before it
            self.at_end = True
            self.final_newline = self.lines[-1][0] == "-" and self.final_newline is not False


@dataclass
class FilePatch:
    """`alias` is the other name in a diff of two files, for when `name` does not exist."""

    action: Literal["add", "update", "delete"]
    name: str
    hunks: list[Hunk] = field(default_factory=list)
    move_to: str = ""
    alias: str = ""
    executable: bool | None = None


class Lines:
    """A patch being read. Past the end, every line is None."""

    def __init__(self, text: str) -> None:
        self.all, self.position = text.split("\n"), 0

    def peek(self, ahead: int = 0) -> str | None:
        return self.all[self.position + ahead] if self.position + ahead < len(self.all) else None

    def at(self, *starts: str, ahead: int = 0) -> bool:
        return (self.peek(ahead) or "").startswith(starts)

    def take(self) -> str:
        self.position += 1
        return self.all[self.position - 1]

    def error(self, problem: str) -> ToolError:
        line = "the end" if self.peek() is None else f"line {self.position + 1}, {self.all[self.position][:80]!r}"
        return ToolError(f"Invalid patch at {line}: {problem}. Nothing was changed.")


def is_body(line: str | None) -> bool:
    return line is not None and (line[:1] in " -+" or line == "\r" or line.startswith("\\ "))


def without_trailing_blanks(body: list[str]) -> list[str]:
    """Empty lines at the end only set a hunk apart from what follows."""
    while body and not body[-1]:
        body.pop()
    return body


def start_hunk(header: str) -> Hunk:
    """From an `@@` line, which has line numbers, an anchor or nothing."""
    if ranges := _RANGES.match(header):
        first, old, new = (int(number or 1) for number in ranges.groups())
        return Hunk(line=max(first - 1, 0) if old else first, sizes=(old, new), section=header[ranges.end() :].strip())
    anchor = header[2:].rstrip().removesuffix("@@").rstrip().removeprefix(" ")
    return Hunk(anchors=[anchor] if anchor.strip(". \t") else [])
