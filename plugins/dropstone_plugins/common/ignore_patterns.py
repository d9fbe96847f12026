"""The patterns of one .gitignore file, to judge a single path without walking its folder."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby

_TOKEN = re.compile(r"\\.?|\[[!^]?+\]?+(?:\[:[a-z]+:\]|\\.|[^\]\\])*+\]|\*+|.", re.S)
_MEMBER = re.compile(r"\[:([a-z]+):\]|\\?(.)(?:-\\?(.))?", re.S)
_CLASSES = {
    "alnum": "a-zA-Z0-9",
    "alpha": "a-zA-Z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r" \t\n\r",
    "upper": "A-Z",
    "xdigit": "0-9a-fA-F",
}
_NEVER = "(?!)"


class Patterns:
    """Compiled when first asked: most folders' rules are never needed."""

    def __init__(self, content: bytes) -> None:
        self.content = content

    def verdict(self, relative: str, is_folder: bool) -> bool | None:
        """True if the last pattern that matches ignores the path, False if it takes it back, None if none does."""
        whole = f"{relative}/" if is_folder else relative
        name = whole[relative.rfind("/") + 1 :]
        for ignores, by_name, by_path in self._runs:
            if by_name.fullmatch(name) or by_path.fullmatch(whole):
                return ignores
        return None

    @cached_property
    def _runs(self) -> list[tuple[bool, re.Pattern[str], re.Pattern[str]]]:
        """Neighbouring lines of one sign are matched together, the last run first."""
        lines = self.content.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n").split("\n")
        rules = [line for line in lines if line.strip(" ") and not line.startswith("#")]
        runs = []
        for negated, run in groupby(reversed(rules), lambda line: line.startswith("!")):
            translated = [_translate(line[negated:]) for line in run]
            names, paths = ([regex for anchored, regex in translated if anchored == it] for it in (False, True))
            runs.append((not negated, _any_of(names), _any_of(paths)))
        return runs


def _any_of(regexes: list[str]) -> re.Pattern[str]:
    return re.compile("|".join(regexes) or _NEVER, re.S)


def _translate(line: str) -> tuple[bool, str]:
    """Whether a pattern is for a whole path or a name, and its regex. A folder is matched with a final slash."""
    tokens = _TOKEN.findall(line)
    while tokens[-1:] == [" "]:
        tokens.pop()
    if folders_only := tokens[-1:] == ["/"]:
        tokens.pop()
    segments: list[list[str]] = [[]]
    for token in tokens:
        if token in ("/", "\\/"):
            segments.append([])
        else:
            segments[-1].append(token)
    anchored = len(segments) > 1
    body = "".join(_path(segments[1:] if anchored and not segments[0] else segments))
    return anchored, f"{body}(?<=/)" if folders_only else body


def _path(segments: list[list[str]]) -> Iterator[str]:
    stretches = [""]  # the parts between `**`
    for number, tokens in enumerate(segments, 1):
        if len(tokens) == 1 and tokens[0].startswith("**"):
            stretches.append(r"[^/]+(?:/|\Z)" if number == len(segments) else "")
        else:
            stretches[-1] += rf"{_segment(tokens)}(?:/|\Z)" if tokens else _NEVER
    return _with_gaps(stretches, "(?:[^/]++/)*")


def _segment(tokens: list[str]) -> str:
    stretches = [""]  # the parts between `*`
    for token in tokens:
        if token.startswith("*"):
            stretches.append("")
        else:
            stretches[-1] += _character(token)
    return "(?=[^/])" + "".join(_with_gaps(stretches, "[^/]*"))


def _with_gaps(stretches: list[str], gap: str) -> Iterator[str]:
    """Each inner stretch takes its first match for good, so no pattern can make matching exponential."""
    yield stretches[0]
    yield from (f"(?>{gap}?{stretch})" for stretch in stretches[1:-1])
    if len(stretches) > 1:
        yield gap + stretches[-1]


def _character(token: str) -> str:
    if token in ("[", "\\"):  # Left unfinished, which git takes to match nothing.
        return _NEVER
    if token.startswith("["):
        return _bracket(token[1:-1])
    return "[^/]" if token == "?" else re.escape(token[-1])


def _bracket(body: str) -> str:
    negated, members = body.startswith(("!", "^")), []
    for name, low, high in _MEMBER.findall(body[negated:]):
        if name and name not in _CLASSES:
            return _NEVER
        members.append(_CLASSES[name] if name else rf"\U{ord(low):08x}-\U{ord(max(low, high)):08x}")
    return f"(?!/)[{'^' * negated}{''.join(members)}]"
