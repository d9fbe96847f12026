"""A fenced block of code."""

import re
from collections.abc import Iterator

from rich.style import Style
from rich.syntax import ANSISyntaxTheme, Syntax
from rich.text import Text

from dropstone_plugins.ui.terminal.paint import INDENT, Painter

MOST_HELD = 40
COLOURS = {
    "Comment": "dim italic",
    "Comment.Preproc": "magenta not dim not italic",
    "Keyword": "magenta",
    "Keyword.Type": "cyan",
    "Operator.Word": "magenta",
    "Literal.String": "green",
    "Literal.Number": "yellow",
    "Name.Builtin": "cyan",
    "Name.Function": "blue",
    "Name.Class": "blue",
    "Name.Decorator": "yellow",
    "Name.Tag": "blue",
    "Name.Attribute": "cyan",
    "Generic.Inserted": "green",
    "Generic.Deleted": "red",
    "Generic.Subheading": "cyan",
}
_UNCLOSED_COMMENT = re.compile(r"(?<!\S)/\*(?!.*\*/)|<!--(?!.*-->)", re.S)


class CodeBlock:
    """A lexer cannot resume, so lines are held while a string or comment looks open, and lexed together.

    Lines are left for the terminal to wrap, so that they can be copied whole.
    """

    def __init__(self, painter: Painter, fence: str, language: str, depth: int) -> None:
        self.held: list[str] = []
        self._painter, self._fence, self._depth = painter, fence, depth
        theme = ANSISyntaxTheme({tuple(token.split(".")): Style.parse(it) for token, it in COLOURS.items()})
        lexer = Syntax("", language).lexer if language else None
        self._syntax = Syntax("", lexer, theme=theme) if lexer else None

    def ends_at(self, line: str) -> bool:
        indented = len(line) - len(line.lstrip()) > self._depth + 3
        return not indented and line.strip().startswith(self._fence) and not line.strip().strip(self._fence[0])

    def add(self, line: str) -> Iterator[str]:
        self.held = [*self.held, line.removeprefix(" " * self._depth)]
        if not self._syntax or len(self.held) >= MOST_HELD or not _looks_open("\n".join(self.held)):
            yield from self.flush()

    def flush(self) -> Iterator[str]:
        held, self.held = self.held, []
        if self._syntax and held:
            lines = list(self._syntax.highlight("\n".join(held) + "\n").split(allow_blank=True))[: len(held)]
        else:
            lines = [Text(line) for line in held]
        for line in lines:
            yield self._painter.row(INDENT * 2 + " " * self._depth, line) if line else ""


def _looks_open(code: str) -> bool:
    return any(code.count(quote) % 2 for quote in ('"""', "'''", "`")) or bool(_UNCLOSED_COMMENT.search(code))
