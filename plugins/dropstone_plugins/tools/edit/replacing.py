"""Find a text in a file's bytes, line endings aside, and put another in its place."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice

from dropstone import ToolError, ToolInput
from dropstone_plugins.tools.shared.changes import UNKNOWN, Miss, load
from dropstone_plugins.tools.shared.content import has_bare_returns, newline_at, refuse_utf16, restyled
from dropstone_plugins.tools.shared.nearest import nearest_text
from dropstone_plugins.tools.shared.saving import Change

LISTED_MATCHES = 10


def plan(call: ToolInput) -> list[Change]:
    name, path = call.args["filePath"], call.path(call.args["filePath"])
    old, new = (call.args[it].encode().replace(b"\r\n", b"\n") for it in ("oldString", "newString"))
    if old == new:
        raise ToolError("oldString and newString are the same, line endings aside.")
    if not old:
        raise ToolError("oldString is empty. To create or fill a file, use write.")
    data = load(path, name)
    refuse_utf16(data, name)
    if has_bare_returns(data):
        old, new = old.replace(b"\n", b"\r"), new.replace(b"\n", b"\r")
    pattern = re.compile(re.escape(old).replace(b"\\\n", rb"\r?\n" if b"\r" in data else b"\n"))
    starts = list(islice(_starts(pattern, data), 1 if call.args.get("replaceAll") else LISTED_MATCHES + 1))
    if not starts:
        hint = f" {UNKNOWN.decode()} stands for bytes that are not UTF-8: match around it." if UNKNOWN in old else ""
        raise Miss(f"oldString is not in {name}.{hint}", path, nearest_text(data, old))
    if len(starts) > 1:
        lines = ", ".join(str(data.count(b"\n", 0, start) + 1) for start in starts[:LISTED_MATCHES])
        raise ToolError(
            f"oldString matches more than once in {name}, at lines {lines}{'...' * (len(starts) > LISTED_MATCHES)}. "
            "Nothing was changed. Include more of the text around it, or set replaceAll."
        )
    return [Change(path, data, _replaced(data, pattern, old, new))]


def _starts(pattern: re.Pattern[bytes], data: bytes) -> Iterator[int]:
    """Overlapping matches count: either could be the one that was meant."""
    position = 0
    while match := pattern.search(data, position):
        yield match.start()
        position = match.start() + (2 if match[0].startswith(b"\r\n") else 1)


def _replaced(data: bytes, pattern: re.Pattern[bytes], old: bytes, new: bytes) -> bytes:
    if b"\r" not in data or b"\n" not in old + new:
        return data.replace(old, new)
    successor = cache(lambda found, newline: restyled(found, new, newline))
    line_end, newline = -1, b"\n"

    def replacement(match: re.Match[bytes]) -> bytes:
        nonlocal line_end, newline
        if match.start() > line_end:  # Once a line, however many matches it has.
            line_end, newline = data.find(b"\n", match.start()) % (len(data) + 1), newline_at(data, match.start())
        return successor(match[0], newline)

    return pattern.sub(replacement, data)
