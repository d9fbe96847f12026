"""Compare and merge files by lines, in time that stays near linear."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

MOST_PAIRS = 1_000_000  # A stretch with no unique line to go by is compared this far, and past it counts as rewritten.
NEAR = 2  # lines between two hunks
Lines = Sequence[bytes]


class Hunk(NamedTuple):
    """The old lines from `start` up to `end` become `lines`."""

    start: int
    end: int
    lines: tuple[bytes, ...]


def merge(base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """`base` with both sides' changes; None if they touch the same lines."""
    lines = base.splitlines(keepends=True)
    sides = [set(hunks(lines, side.splitlines(keepends=True))) for side in (ours, theirs)]
    changes = sorted(sides[0] | sides[1])
    for earlier, later in pairwise(changes):
        if not any(earlier in side and later in side for side in sides) and _clash(lines, earlier, later):
            return None
    merged: list[bytes] = []
    position = 0
    for hunk in changes:
        merged += [*lines[position : hunk.start], *hunk.lines]
        position = hunk.end
    merged += lines[position:]
    # One side dropped the final newline and the other added lines after it: they would run together.
    return b"".join(merged) if all(line.endswith((b"\n", b"\r")) for line in merged[:-1]) else None


def _clash(base: Lines, earlier: Hunk, later: Hunk) -> bool:
    """Neighbours that add or remove the same line may be one change, cut differently, which would be made twice."""
    if later.start < earlier.end or later[:2] == earlier[:2]:
        return True
    added = set(earlier.lines) & set(later.lines)
    removed = set(base[earlier.start : earlier.end]) & set(base[later.start : later.end])
    return later.start - earlier.end <= NEAR and any(line.strip() for line in added | removed)


def hunks(old: Lines, new: Lines) -> Iterator[Hunk]:
    """Lines that are unique on both sides hold the two in step; difflib compares what lies between."""
    for (old_from, new_from), (old_to, new_to) in pairwise([(-1, -1), *_anchors(old, new), (len(old), len(new))]):
        if (old_gap := old[old_from + 1 : old_to]) != (new_gap := new[new_from + 1 : new_to]):
            yield from _compare(old_gap, new_gap, old_from + 1)


def _compare(old: Lines, new: Lines, offset: int) -> Iterator[Hunk]:
    head = _common(old, new)
    tail = _common(old[head:][::-1], new[head:][::-1])
    old, new, offset = old[head : len(old) - tail], new[head : len(new) - tail], offset + head
    if not 1 < len(old) * len(new) <= MOST_PAIRS:
        yield Hunk(offset, offset + len(old), tuple(new))
        return
    for tag, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if tag != "equal":
            yield Hunk(offset + start, offset + end, tuple(new[new_start:new_end]))


def _common(old: Lines, new: Lines) -> int:
    differing = (number for number, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(differing, min(len(old), len(new)))


def _anchors(old: Lines, new: Lines) -> list[tuple[int, int]]:
    """The longest run of unique lines that both have in the same order, by patience sorting."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: number for number, line in enumerate(new) if in_new[line] == 1 == in_old[line]}
    piles: list[int] = []
    previous: dict[int, int] = {}
    partner = {places[line]: number for number, line in enumerate(old) if line in places}
    for place in partner:
        pile = bisect_left(piles, place)
        previous[place] = piles[pile - 1] if pile else -1
        piles[pile : pile + 1] = [place]
    run, place = [], piles[-1] if piles else -1
    while place >= 0:
        run.append((partner[place], place))
        place = previous[place]
    return run[::-1]
