"""Find every simple command in a bash line.

Whatever is not understood raises `Unclear`. tree-sitter-bash would not do: it passes over some substitutions in
here-documents and in nested backticks, and each one that it misses is a command that runs unjudged.
"""

import re
from typing import NamedTuple

from dropstone_plugins.safety.permissions.words import Unclear, Word, WordReader

LENGTH_LIMIT = 1_000_000
ASSIGNMENT = re.compile(r"[A-Za-z_]\w*(\[[^]]*\])?\+?=", re.A)
_OPEN_SUBSCRIPT = re.compile(r"[A-Za-z_]\w*\[(?![-+$\w]*\])", re.A)
_BLANKS = re.compile(r"(?:[ \t]|\\\n)*+(?:#[^\n]*)?")
_OPERATOR = re.compile(r"&&|\|\||;;&?|;&|\|&|[;&|\n)]")
_REDIRECT = re.compile(r"(?:\d+|\{\w+\})?(<<<|<<-?|[<>]&|>>|<>|>\||[<>](?!\())|(&>>?)", re.A)
_FUNCTION = re.compile(r"\([ \t]*\)")
_TEST_OPERATOR = re.compile(r"&&|[<>|()]")
_JOINERS = ("&&", "||", "|", "|&")
_CLOSERS = {"if": "fi", "while": "done", "until": "done", "for": "done", "select": "done", "case": "esac", "{": "}"}
_INNER_KEYWORDS = {"then": "fi", "elif": "fi", "else": "fi", "do": "done"}


class Redirect(NamedTuple):
    operator: str
    target: Word


class Simple:
    """One command, with any assignments among its `words`."""

    def __init__(self, words: list[Word], chained: bool = False, certain: bool = False) -> None:
        self.words = words
        self.redirects: list[Redirect] = []
        self.input: Word | None = None  # a here-document or here-string
        self.chained = chained  # runs only if all since the last `;` did
        self.certain = certain  # runs whatever happened before, and in the shell itself
        self.runs = True  # not so the list of a `for`


Script = list["Simple | Script"]  # A nested list is a subshell.


def parse(line: str, script: Script, depth: int = 0) -> None:
    """Add the commands of `line` to `script`. Those before an error are kept, as bash would run them."""
    if len(line) > LENGTH_LIMIT or "\0" in line:
        raise Unclear("it is over a million characters long or holds a NUL")
    _Parser(line, script, depth).commands()


class _Parser(WordReader):
    def __init__(self, text: str, script: Script, depth: int) -> None:
        super().__init__(text, depth)
        self.script = script
        self.open: list[str] = []  # the keywords that must still come
        self.documents: list[tuple[Simple, Redirect]] = []  # whose text starts on the next line

    def substitution(self) -> None:
        waiting, self.documents = self.documents, []
        self._subshell()
        if self.documents:
            raise Unclear("a here-document starts inside a substitution and ends outside")
        self.documents = waiting

    def backticks(self, commands: str) -> None:
        inner: Script = []
        self.script.append(inner)
        with self.deeper():
            parse(commands, inner, self.depth)

    def commands(self, closer: str = "") -> None:
        """Read up to the `)` given as `closer`, or to the end."""
        before = ""
        while True:
            command = Simple([], before in _JOINERS and before != "||", not self.open and before not in _JOINERS)
            found = self._command(command)
            after = operator[0] if (operator := self.take(_OPERATOR)) else ""
            command.certain &= after not in ("|", "|&", "&")
            if not found and (after in (*_JOINERS, "&", ";") or (before in _JOINERS and after != "\n")):
                raise Unclear(f"a command is missing beside {after or before}")
            if after in ("", ")"):
                break
            self._separator(after)
            before = after if found or after != "\n" else before
        if after != closer or self.open:
            raise Unclear(f"a {(self.open or [closer or '('])[-1]} is missing")

    def _separator(self, operator: str) -> None:
        if operator == "\n":
            self._read_documents()
        elif operator.startswith((";;", ";&")):
            if self.open[-1:] != ["esac"]:
                raise Unclear(f"{operator} is outside a case")
            self._case_patterns()

    def _subshell(self) -> None:
        outer = self.script, self.open
        inner: Script = []
        self.script.append(inner)
        self.script, self.open = inner, []
        with self.deeper():
            self.commands(")")
        self.script, self.open = outer

    def _command(self, command: Simple) -> bool:
        """Read up to the next operator. False if there was nothing."""
        found = False
        while True:
            self.take(_BLANKS)
            if redirect := self.take(_REDIRECT):
                self._redirect(command, redirect[1] or redirect[2])
            elif self.ahead("("):
                self._parenthesis(command)
            elif word := self.word():
                self._add(word, command)
            else:
                break
            found = True
        if command.words or command.redirects:
            self.script.append(command)
        return found

    def _add(self, word: Word, command: Simple) -> None:
        if command.words or command.redirects or not self._keyword(word, command):
            # Until the program is named, bash reads a subscript to its ], blanks and operators included.
            leading = not command.words or all(ASSIGNMENT.match(it.raw) for it in (command.words[0], command.words[-1]))
            if leading and _OPEN_SUBSCRIPT.match(word.raw):
                raise Unclear("an array subscript is not followed")
            command.words.append(self._with_array(word))

    def _next_word(self) -> Word:
        self.take(_BLANKS)
        if not (word := self.word()):
            raise Unclear(f"a word is missing at character {self.at + 1}")
        return word

    def _redirect(self, command: Simple, operator: str) -> None:
        redirect = Redirect(operator, self._next_word())
        command.redirects.append(redirect)
        if operator == "<<<":
            command.input = redirect.target
        elif operator.startswith("<<"):
            if "$" in redirect.target.raw or "`" in redirect.target.raw:
                raise Unclear("a here-document's marker looks like an expansion")
            self.documents.append((command, redirect))

    def _parenthesis(self, command: Simple) -> None:
        start = self.at
        if len(command.words) == 1 and self.take(_FUNCTION):
            command.words.clear()  # Its body is judged as if it ran.
        elif command.words:
            raise Unclear(f"a ( is out of place at character {self.at + 1}")
        elif self.ahead("(("):
            self.at += 2
            self.arithmetic()
            command.words += [Word("((", "(("), Word(self.text[start + 2 : self.at], "", 0)]
        else:
            self.at += 1
            self._subshell()

    def _with_array(self, word: Word) -> Word:
        if not (self.ahead("(") and ASSIGNMENT.fullmatch(word.raw)):
            return word
        start, self.at = self.at, self.at + 1
        while self._skip_lines() != ")":
            self._next_word()
        self.at += 1
        if self.word():
            raise Unclear("a word goes on after an array")
        return Word(word.raw + self.text[start : self.at], word.text, len(word.text))

    def _keyword(self, word: Word, command: Simple) -> bool:
        """Deal with a word that has a meaning of its own where a command starts."""
        name = word.raw
        if name in _CLOSERS:
            self.open.append(_CLOSERS[name])
            command.certain = False
            self._heading(name)
        elif name in _INNER_KEYWORDS or name in _CLOSERS.values():
            if self.open[-1:] != [_INNER_KEYWORDS.get(name, name)]:
                raise Unclear(f"{name} is out of place")
            if name not in _INNER_KEYWORDS:
                self.open.pop()
        elif name == "[[":
            command.words += [word, *self._test()]
        elif name == "function":
            self._next_word()
            self.take(_BLANKS)
            self.take(_FUNCTION)
        elif name == "coproc":
            raise Unclear("coproc is not followed")
        elif name == "time":
            self.take(_BLANKS)
            return not self.ahead("-")
        else:
            return name == "!"
        return True

    def _heading(self, keyword: str) -> None:
        """What stands between `for` or `case` and their commands."""
        self.take(_BLANKS)
        if keyword == "case":
            self._next_word()
            self._skip_lines()
            if self._next_word().raw != "in":
                raise Unclear("case has no in")
            self._case_patterns()
        elif keyword == "for" and self.ahead("(("):
            self.at += 2
            self.arithmetic()
        elif keyword in ("for", "select"):
            self._loop_list(self._next_word().raw)

    def _loop_list(self, variable: str) -> None:
        if variable.isupper():  # It may be PATH, so it counts as the assignment that it is.
            self.script.append(Simple([Word(f"{variable}=", f"{variable}=")]))
        self._skip_lines()
        if self.ahead("in ", "in\t", "in;", "in\n"):
            self.at += 2
            items = Simple([])
            items.runs = False
            while self.take(_BLANKS) and (word := self.word()):
                items.words.append(word)
            self.script.append(items)

    def _case_patterns(self) -> None:
        if opened := self._skip_lines() == "(":
            self.at += 1
        if self._next_word().raw == "esac" and not opened:
            self.open.pop()
            return
        while self.take(_BLANKS) and self.ahead("|"):
            self.at += 1
            self._next_word()
        if not self.ahead(")"):
            raise Unclear("a pattern of a case has no )")
        self.at += 1

    def _test(self) -> list[Word]:
        """The words of [[ ]], in which < and > only compare."""
        words: list[Word] = []
        while not words or words[-1].raw != "]]":
            self._skip_lines()
            if self.ahead("<(", ">(") or not self.take(_TEST_OPERATOR):
                words.append(self._next_word())
            elif self.ahead("#"):
                raise Unclear("a # inside [[ ]] may not be a comment")
        return words

    def _skip_lines(self) -> str:
        """Pass over blanks, comments and line ends; return the next character."""
        while self.take(_BLANKS) and self.ahead("\n"):
            self.at += 1
            self._read_documents()
        return self.text[self.at : self.at + 1]

    def _read_documents(self) -> None:
        waiting, self.documents = self.documents, []
        for command, (operator, marker) in waiting:
            expands = marker.raw == marker.text
            body = self._document(marker.text, "\t" if operator == "<<-" else "", expands)
            pieces = _Parser(body, self.script, self.depth).quoted("") if expands else []
            text = "".join(piece.text for piece in pieces) if expands else body
            command.input = Word(body, text, None if all(piece.known for piece in pieces) else 0)

    def _document(self, marker: str, indent: str, joins_lines: bool) -> str:
        lines: list[str] = []
        line_end = re.compile(r"((?:[^\n\\]|\\.?)*+)\n?" if joins_lines else r"([^\n]*)\n?", re.S)
        while self.at < len(self.text) and (match := self.take(line_end)):
            line = match[1].replace("\\\n", "").lstrip(indent)
            if marker in (line, match[1]):
                return "".join(lines)
            if marker and line.startswith(marker) and ")" in line:  # Inside $( ), bash ends it here.
                raise Unclear("a here-document's marker is followed by a )")
            lines.append(f"{line}\n")
        raise Unclear(f"the here-document {marker} does not end")
