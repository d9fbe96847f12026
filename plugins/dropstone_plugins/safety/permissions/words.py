"""Read the words of a bash line: quotes, escapes and expansions."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

DEPTH_LIMIT = 40
_PLAIN = re.compile(r"""[^ \t\n;&|<>()'"\\$`]+""")
_QUOTED = re.compile(r"""[^"'\\$`(){}]+""")
_PARAMETER = re.compile(r"\$(?:[A-Za-z_]\w*|[-0-9@*#?$!]|\{HOME\})", re.A)
_ANSI_C = re.compile(r"\$'((?:[^'\\]|\\.)*+)'", re.S)
_BACKTICKS = re.compile(r"`((?:[^`\\]|\\.)*+)`", re.S)


class Unclear(Exception):
    """The text is not bash, or not bash that can be followed without running it."""


class Word(NamedTuple):
    """`text` is `raw` without its quoting. `unknown` is where in `text` the first run-time value starts."""

    raw: str
    text: str
    unknown: int | None = None
    pattern: bool = False  # has wildcards or braces for the shell to expand

    @property
    def literal(self) -> bool:
        return self.unknown is None and not self.pattern


class Piece(NamedTuple):
    text: str
    known: bool = True


class WordReader(ABC):
    """A position in a text. Commands that it meets inside words go to the subclass."""

    def __init__(self, text: str, depth: int) -> None:
        self.text, self.at, self.depth = text, 0, depth

    @abstractmethod
    def substitution(self) -> None:
        """Read commands up to and including the `)` that ends them."""

    @abstractmethod
    def backticks(self, commands: str) -> None:
        """Read the commands of a text apart."""

    def ahead(self, *texts: str) -> bool:
        return self.text.startswith(texts, self.at)

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self.text, self.at):
            self.at = match.end()
        return match

    @contextmanager
    def deeper(self) -> Iterator[None]:
        if self.depth >= DEPTH_LIMIT:
            raise Unclear("it is nested too deeply")
        self.depth += 1
        yield
        self.depth -= 1

    def word(self) -> Word | None:
        raw: list[str] = []
        bare: list[str] = []
        pieces: list[Piece] = []
        while True:
            start = self.at
            if self.ahead("\\\n"):
                self.at += 2
                continue
            if plain := self.take(_PLAIN):
                bare.append(plain[0])
            if not (more := [Piece(plain[0])] if plain else self._special()):
                return _joined("".join(raw), pieces, "".join(bare)) if raw else None
            raw.append(self.text[start : self.at])
            pieces += more

    def quoted(self, closer: str) -> list[Piece]:
        """Text in which only expansions are special, up to `closer`; to the end if that is empty."""
        pieces, depth = [Piece("")], 0
        with self.deeper():
            while self.at < len(self.text):
                char = self.text[self.at]
                if char == closer and not depth:
                    self.at += 1
                    return pieces
                depth += {"(": 1, ")": -1}.get(char, 0) if closer == ")" else 0
                pieces += self._in_brackets() if closer in ("}", ")") and char in "'\"" else [self._in_quotes()]
        if closer:
            raise Unclear(f"a {closer} is missing")
        return pieces

    def arithmetic(self) -> None:
        """From after the `((`."""
        self.quoted(")")
        if not self.ahead(")"):
            raise Unclear("(( could start a sum or a subshell")
        self.at += 1

    def _special(self) -> list[Piece]:
        """The next part of a word that is not plain; nothing at the word's end."""
        start, char = self.at, self.text[self.at : self.at + 1]
        if self.ahead("<(", ">("):
            self.at += 2
            self.substitution()
            return [Piece(self.text[start : self.at], known=False)]
        if char == "'":
            return [Piece(self._single_quoted())]
        if self.ahead('"', '$"'):
            self.at = self.text.index('"', start) + 1
            return self.quoted('"')
        if char == "\\":
            self.at += 2
            if self.at > len(self.text):
                raise Unclear("it ends in a backslash")
            return [Piece(self.text[start + 1])]
        if self.ahead("$'"):
            return [self._ansi_c()]
        return [self._expansion(in_quotes=False)] if char in ("$", "`") else []

    def _single_quoted(self) -> str:
        start, end = self.at + 1, self.text.find("'", self.at + 1)
        if end < 0:
            raise Unclear("a ' is missing")
        self.at = end + 1
        return self.text[start:end]

    def _ansi_c(self) -> Piece:
        if not (match := self.take(_ANSI_C)):
            raise Unclear("a ' is missing")
        return Piece(match[1], known="\\" not in match[1])

    def _in_quotes(self) -> Piece:
        if plain := self.take(_QUOTED):
            return Piece(plain[0])
        if self.ahead("$", "`"):
            return self._expansion(in_quotes=True)
        pair = self.text[self.at : self.at + 2]
        self.at += 2 if pair[0] == "\\" else 1
        if pair[0] != "\\":
            return Piece(pair[0])
        return Piece("" if pair == "\\\n" else pair[1:] if pair[1:] in '$`"\\' else pair)

    def _in_brackets(self) -> list[Piece]:
        """Whether a ' quotes inside ${ } or (( )) depends on the operator, so it must not matter."""
        if self.ahead('"'):
            return self._special()
        if not set(text := self._single_quoted()).isdisjoint('$`"\\(){}'):
            raise Unclear("quotes inside an expansion could hide a command")
        return [Piece(text)]

    def _expansion(self, in_quotes: bool) -> Piece:
        start = self.at
        if parameter := self.take(_PARAMETER):
            return Piece(parameter[0], known=parameter[0] in ("$HOME", "${HOME}"))
        if self.ahead("$[", "$\\\n", "$(\\\n", "${ ", "${\t", "${\n", "${|", "${\\"):
            raise Unclear(f"{self.text[start : start + 2]} is not followed here")
        if self.ahead("`"):
            self._backticks(in_quotes)
        elif self.ahead("$(("):
            self.at += 3
            self.arithmetic()
        elif self.ahead("$("):
            self.at += 2
            self.substitution()
        elif self.ahead("${"):
            self.at += 2
            if re.search(r"[<>]\(", "".join(piece.text for piece in self.quoted("}") if piece.known)):
                raise Unclear("an expansion holds a process substitution")
        else:
            self.at += 1
            return Piece("$")
        return Piece(self.text[start : self.at], known=False)

    def _backticks(self, in_quotes: bool) -> None:
        if not (match := self.take(_BACKTICKS)):
            raise Unclear("a ` is missing")
        if in_quotes and '\\"' in match[1]:
            raise Unclear('\\" inside backticks depends on what is around them')
        self.backticks(re.sub(r"\\([$`\\])", r"\1", match[1]))


def _joined(raw: str, pieces: list[Piece], bare: str) -> Word:
    first = next((index for index, piece in enumerate(pieces) if not piece.known), None)
    unknown = None if first is None else sum(len(piece.text) for piece in pieces[:first])
    braces = "{" in bare and "}" in bare and ("," in bare or ".." in bare)
    pattern = braces or "*" in bare or "?" in bare or ("[" in bare and "]" in bare)
    return Word(raw, "".join(piece.text for piece in pieces), unknown, pattern)
