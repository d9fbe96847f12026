"""Emphasis, code spans and links within one line."""

import re

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich.text import Text

from dropstone_plugins.ui.terminal.paint import plain

STYLES = {"strong": "bold", "em": "italic", "s": "strike", "a": "underline"}
_MARKUP = re.compile(r"[`*_~\\]|\]\(")


class Inline:
    """HTML and entities stay as written: in talk about code, `List<T>` is not a tag."""

    def __init__(self) -> None:
        self._parser = MarkdownIt("zero").enable(["backticks", "emphasis", "escape", "link", "strikethrough"])

    def __call__(self, source: str, style: str = "") -> Text:
        if not _MARKUP.search(source):
            return Text(source, style)
        text, opened = Text(style=style), list[tuple[int, Token]]()
        for token in self._parser.parseInline(source)[0].children or []:
            if token.markup == "__":  # far more often `__init__` than bold
                text.append("__")
            elif token.nesting > 0:
                opened.append((len(text), token))
            elif token.nesting < 0:
                _close(text, *opened.pop())
            else:
                text.append(token.content, "cyan" if token.type == "code_inline" else None)
        return text


def _close(text: Text, start: int, opening: Token) -> None:
    text.stylize(STYLES[opening.tag], start)
    if (address := opening.attrs.get("href")) and address != text.plain[start:]:
        text.append_text(plain(f" ({address})", "dim"))
