"""Line differences whose cost follows the size of the change. On whole files, difflib is quadratic."""

from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from io import BytesIO
from typing import NamedTuple

CONTEXT_LINES = 3
ANCHOR_LINES = 3  # This many equal lines in a row end a difference.
REFINED_PAIRS = 40_000
DIFF_BYTES = 256 * 1024
DIFF_LINES = 20_000


class Block(NamedTuple):
    """The `old` lines, at byte `offset` and line `line` (from 0) of the old text, become the `new` ones."""

    offset: int
    line: int
    old: list[bytes]
    new: list[bytes]

    @property
    def end(self) -> int:
        return self.offset + sum(map(len, self.old))


def split_lines(data: bytes) -> list[bytes]:
    """With their endings. Only a line feed ends a line, as for git and grep."""
    return BytesIO(data).readlines()


def changed_blocks(before: bytes, after: bytes, longest: int | None = None) -> Iterator[Block]:
    """What differs, in order. A difference is not followed for more than `longest` lines."""
    here = there = line = 0
    while True:
        same = _common_length(before, here, after, there)
        if here + same == len(before) and there + same == len(after):
            return
        start = max(here, before.rfind(b"\n", here, here + same) + 1)
        line, there = line + before.count(b"\n", here, start), there + start - here
        block = Block(start, line, *_until_equal(_lines_from(before, start), _lines_from(after, there), longest))
        yield from _refined(block)
        here, there, line = block.end, there + sum(map(len, block.new)), line + len(block.old)


def unified_diff(old_name: str, new_name: str, before: bytes, after: bytes) -> str:
    """A name is empty on the side where the file does not exist. A very long diff is cut, and says so."""
    header = f"--- {'a/' + old_name if old_name else '/dev/null'}\n+++ {'b/' + new_name if new_name else '/dev/null'}\n"
    body, shift = bytearray(), 0
    for blocks in _nearby(changed_blocks(before, after, DIFF_LINES)):
        for line in _hunk(before, blocks, shift):
            body += line[: DIFF_BYTES + 1]
            if len(body) > DIFF_BYTES:
                return f"{header}{body[:DIFF_BYTES].decode(errors='replace')}\n\\ The rest of the diff is left out\n"
        shift += sum(len(it.new) - len(it.old) for it in blocks)
    return header + body.decode(errors="replace")


def _common_length(left: bytes, here: int, right: bytes, there: int) -> int:
    length, step, most = 0, 256, min(len(left) - here, len(right) - there)
    while step := min(step, most - length):
        if left.startswith(right[there + length : there + length + step], here + length):
            length, step = length + step, min(step * 2, 1 << 18)
        else:
            most, step = length + step - 1, step // 2
    return length


def _lines_from(data: bytes, offset: int) -> BytesIO:
    stream = BytesIO(data)
    stream.seek(offset)
    return stream


def _until_equal(left: BytesIO, right: BytesIO, longest: int | None) -> tuple[list[bytes], list[bytes]]:
    """The lines of each side up to the nearest place where both read the same. Past its end, a side reads b""."""
    old: list[bytes] = []
    new: list[bytes] = []
    old_runs: dict[tuple[bytes, ...], int] = {}
    new_runs: dict[tuple[bytes, ...], int] = {}
    while len(old) != longest:
        old.append(left.readline())
        new.append(right.readline())
        if (start := len(old) - ANCHOR_LINES) >= 0:
            old_run, new_run = tuple(old[start:]), tuple(new[start:])
            old_runs.setdefault(old_run, start)
            new_runs.setdefault(new_run, start)
            if shared := old_run if old_run in new_runs else new_run if new_run in old_runs else None:
                old, new = old[: old_runs[shared]], new[: new_runs[shared]]
                break
    return list(filter(None, old)), list(filter(None, new))


def _refined(block: Block) -> Iterator[Block]:
    """The block without the short runs of equal lines inside it."""
    if not 1 < len(block.old) * len(block.new) <= REFINED_PAIRS:
        yield block
        return
    for tag, first, last, start, stop in SequenceMatcher(None, block.old, block.new, autojunk=False).get_opcodes():
        if tag != "equal":
            offset = block.offset + sum(map(len, block.old[:first]))
            yield Block(offset, block.line + first, block.old[first:last], block.new[start:stop])


def _nearby(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    """Blocks that share a hunk because their context would touch."""
    group: list[Block] = []
    for block in blocks:
        if group and block.line - group[-1].line - len(group[-1].old) > 2 * CONTEXT_LINES:
            yield group
            group = []
        group.append(block)
        if block.line - group[0].line > DIFF_BYTES // 2:  # It will be cut before this.
            break
    if group:
        yield group


def _hunk(before: bytes, blocks: list[Block], shift: int) -> Iterator[bytes]:
    start, end = blocks[0].offset, blocks[-1].end
    for _ in range(CONTEXT_LINES):
        start, end = before.rfind(b"\n", 0, max(start - 1, 0)) + 1, before.find(b"\n", end) + 1 or len(before)
    first = blocks[0].line - before.count(b"\n", start, blocks[0].offset)
    rows = []
    for block in [*blocks, Block(end, 0, [], [])]:
        for sign, lines in ((b" ", split_lines(before[start : block.offset])), (b"-", block.old), (b"+", block.new)):
            rows += [(sign, line) for line in lines]
        start = block.end
    old, new = (sum(sign != other for sign, _ in rows) for other in (b"+", b"-"))
    yield f"@@ -{first + bool(old)},{old} +{first + shift + bool(new)},{new} @@\n".encode()
    for sign, line in rows:
        yield sign + line[:DIFF_BYTES] + (b"" if line.endswith(b"\n") else b"\n\\ No newline at end of file\n")
