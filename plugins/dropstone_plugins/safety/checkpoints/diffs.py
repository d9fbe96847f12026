"""Changes as a unified diff."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise

from dropstone_plugins.safety.checkpoints.entries import Change, Entry, is_folder
from dropstone_plugins.safety.checkpoints.merge import Hunk, Lines, hunks
from dropstone_plugins.safety.checkpoints.objects import MIB, MissingObject, Objects

CONTEXT = 3
LARGEST_SHOWN = 5 * MIB
LONGEST_DIFF = MIB


def unified(steps: Mapping[str, list[Change]], name: Callable[[str], str], objects: Objects) -> tuple[str, list[str]]:
    """The diff, and the files left out of it. New files in a crowded folder, such as installed packages, come last."""
    tops = {path: name(path).lstrip("./").partition("/")[0] for path in steps}
    crowds = Counter(tops.values())
    shown, left_out, room = {}, [], LONGEST_DIFF
    for path in sorted(steps, key=lambda it: (not steps[it][0].before, crowds[tops[it]], it)):
        if room > 0:
            shown[path] = "".join(_one_file(it, name(path), objects) for it in steps[path])
            room -= len(shown[path])
        elif not is_folder(steps[path][-1].after or steps[path][0].before):
            left_out.append(path)
    return "".join(text for _, text in sorted(shown.items())), left_out


def _one_file(change: Change, name: str, objects: Objects) -> str:
    old, new = (None if is_folder(it) else it for it in (change.before, change.after))
    if not (old or new):
        return ""
    modes = f"old mode {old.mode:o}\nnew mode {new.mode:o}\n" if old and new and old.mode != new.mode else ""
    names = f"--- {f'a/{name}' if old else '/dev/null'}\n+++ {f'b/{name}' if new else '/dev/null'}\n"
    return modes + names + _body(old, new, objects)


def _body(old: Entry | None, new: Entry | None, objects: Objects) -> str:
    if any(it and it.size > LARGEST_SHOWN for it in (old, new)):
        return "Too large to show\n"
    try:
        before, after = (objects.get(it.digest) if it else b"" for it in (old, new))
    except MissingObject as error:
        return f"Cannot be shown: {error}\n"
    if b"\0" in before or b"\0" in after:
        return "Binary files differ\n"
    lines = _lines(before)
    return b"".join(_render(lines, list(hunks(lines, _lines(after))))).decode(errors="replace")


def _lines(content: bytes) -> list[bytes]:
    *whole, last = content.split(b"\n")
    return [line + b"\n" for line in whole] + ([last + b"\n\\ No newline at end of file\n"] if last else [])


def _render(old: Lines, changes: list[Hunk]) -> Iterator[bytes]:
    breaks = [number for number, (a, b) in enumerate(pairwise(changes), 1) if b.start - a.end > 2 * CONTEXT]
    shift = 0
    for first, last in pairwise([0, *breaks, len(changes)] if changes else []):
        group = changes[first:last]
        start, end = max(group[0].start - CONTEXT, 0), min(group[-1].end + CONTEXT, len(old))
        growth = sum(len(it.lines) - (it.end - it.start) for it in group)
        yield b"@@ -%b +%b @@\n" % (_span(start, end - start), _span(start + shift, end - start + growth))
        for hunk in group:
            yield from (b" " + line for line in old[start : hunk.start])
            yield from (b"-" + line for line in old[hunk.start : hunk.end])
            yield from (b"+" + line for line in hunk.lines)
            start = hunk.end
        yield from (b" " + line for line in old[start:end])
        shift += growth


def _span(start: int, count: int) -> bytes:
    return b"%d,%d" % (start + bool(count), count)
