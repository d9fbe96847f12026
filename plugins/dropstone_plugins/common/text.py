"""Text from files, tools and models, made harmless to show."""

import re

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]P^_X][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Without escape sequences, or control characters other than tab and newline."""
    return _CONTROLS.sub("", _ESCAPES.sub("", text))


def visible(text: str) -> str:
    """With control characters spelled out, for what a user approves: nothing in it may be hidden."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)
