"""Emphasis, code spans and links within one line."""

import re

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich.text import Text

from dropstone_plugins.ui.terminal.paint import plain

STYLES = {"strong": "bold", "em": "italic", "s": "strike", "a": "underline"}
_MARKUP = re.compile(r"[`*_~\\]|\]\(")
_PART_OF_A_WORD = re.compile(r"[\w/\\]|\.\w", re.ASCII)


class Inline:
    """What is more likely code than Markdown stays as written: `List<T>`, `__init__`, `2*3*4`, `src/**/*.ts`, `\\.`."""

    def __init__(self) -> None:
        rules = ["backticks", "emphasis", "escape", "link", "strikethrough"]
        self._parser = MarkdownIt("zero").enable(rules).disable("text_join")

    def __call__(self, source: str, style: str = "") -> Text:
        if not _MARKUP.search(source):
            return Text(source, style)
        tokens = self._parser.parseInline(source)[0].children or []
        text, opened, literal = Text(style=style), list[tuple[int, Token]](), _literal_marks(tokens)
        for number, token in enumerate(tokens):
            if number in literal or (token.type == "text_special" and token.content not in "*_`"):
                text.append(token.markup)
            elif token.nesting > 0:
                opened.append((len(text), token))
            elif token.nesting < 0:
                _close(text, *opened.pop())
            else:
                text.append(token.content, "cyan" if token.type == "code_inline" else None)
        return text


def _literal_marks(tokens: list[Token]) -> set[int]:
    """The places of emphasis marks that are two underscores, or whose pair touches a word or a path."""
    literal, opened = set[int](), []
    contents = ["", *(token.content for token in tokens), ""]
    for end, token in enumerate(tokens):
        if token.nesting > 0:
            opened.append(end)
        elif token.nesting < 0:
            start = opened.pop()
            touches = any(map(_PART_OF_A_WORD.match, (contents[start][-1:], contents[end + 2])))
            if token.markup == "__" or (token.markup and touches):
                literal |= {start, end}
    return literal


def _close(text: Text, start: int, opening: Token) -> None:
    text.stylize(STYLES[opening.tag], start)
    if (address := opening.attrs.get("href")) and address != text.plain[start:]:
        text.append_text(plain(f" ({address})", "dim"))
