"""After a miss, find what the model probably meant."""

import re
from collections import Counter
from difflib import SequenceMatcher
from itertools import islice

from dropstone_plugins.tools.shared.diffs import split_lines

CLUES = 24
PLACES_PER_CLUE = 20
CANDIDATES = 30
SHOWN_LINES = 40
SHOWN_WIDTH = 400


def nearest_text(data: bytes, wanted: bytes) -> str:
    """The numbered lines of `data` that are most like `wanted`, as the end of a message; empty if none is."""
    lines = wanted.strip(b"\r\n").splitlines()[:SHOWN_LINES]
    target = _squeezed(wanted)
    windows = [(start, _window(data, start, len(lines))) for start in _candidates(data, lines)]
    if not windows:
        return ""
    start, _ = max(windows, key=lambda it: SequenceMatcher(None, target, _squeezed(it[1]), autojunk=False).ratio())
    start = _lines_back(data, start, 1)
    rows = enumerate(split_lines(_window(data, start, len(lines) + 2)), data.count(b"\n", 0, start) + 1)
    quoted = "".join(
        f"\n{number}\t{row.decode('utf-8-sig', 'replace').rstrip(chr(13) + chr(10))}" for number, row in rows
    )
    return f" The nearest text is:{quoted}"


def _candidates(data: bytes, lines: list[bytes]) -> list[int]:
    """Where the text would start, going by its longest lines and words. A rare one counts for more."""
    words = {word: row for row, line in enumerate(lines) for word in (line.strip(), *re.findall(rb"\w+", line)) if word}
    votes: Counter[int] = Counter()
    for clue in sorted(words, key=len, reverse=True)[:CLUES]:
        places = [it.start() for it in islice(re.finditer(re.escape(clue[:SHOWN_WIDTH]), data), PLACES_PER_CLUE)]
        for place in places:
            votes[_lines_back(data, place, words[clue])] += 100 * len(clue) // len(places)
    return [start for start, _ in votes.most_common(CANDIDATES)] or _line_starts(data)


def _line_starts(data: bytes) -> list[int]:
    """With no word in common, the first lines are as good a guess as any."""
    return [it.start() for it in islice(re.finditer(rb"(?m)^.", data), 10 * CANDIDATES)]


def _lines_back(data: bytes, offset: int, count: int) -> int:
    start = data.rfind(b"\n", 0, offset) + 1
    for _ in range(count):
        start = data.rfind(b"\n", 0, max(start - 1, 0)) + 1
    return start


def _window(data: bytes, start: int, count: int) -> bytes:
    rows = []
    for _ in range(count):
        end = data.find(b"\n", start) + 1 or len(data)
        rows.append(data[start:end] if end - start <= SHOWN_WIDTH else data[start : start + SHOWN_WIDTH] + b"...\n")
        start = end
    return b"".join(rows)


def _squeezed(text: bytes) -> bytes:
    return b" ".join(text[:2000].split())[:300]
