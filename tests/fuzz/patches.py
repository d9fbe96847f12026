"""Fuzz both patch formats: `python -m tests.fuzz.patches -max_total_time=60`. Needs atheris."""

import sys
from contextlib import suppress
from pathlib import Path

import atheris

from dropstone import ToolError

with atheris.instrument_imports(include=["dropstone_plugins"]):
    from dropstone_plugins.tools.apply_patch.hunks import Target
    from dropstone_plugins.tools.apply_patch.planning import parse
    from dropstone_plugins.tools.shared.diffs import unified_diff

FILES = [b"", b"a", b"a\nb\n\na\n", b"\xef\xbb\xbfa\r\n\xe9\r\nb"]
# A byte from 128 up stands for a whole marker, which mutation alone would seldom spell.
MARKERS = [
    *(f"\n*** {it}" for it in ("Begin Patch", "End Patch", "End of File", "Add File: ", "Update File: ", "Move to: ")),
    *("\n*** Delete File: ", "\n--- ", "\n+++ ", "/dev/null", "\ndiff --git ", "\nrename from ", "\nrename to "),
    *("\nnew file mode ", "\n@@", "\n@@ -1,2 +1,2 @@", "\n@@ -9,0 +1 @@", "\n\\ No newline", "\n a", "\n-b", "\n+c"),
    *("\n--- a/f\n+++ b/f\n@@", "\ufeff", "\ufffd"),
]


def patched(data, patch):
    return Target(data, Path("f"), "f").patched(patch.hunks)


def check(data):
    text = "".join(chr(byte) if byte < 128 else MARKERS[byte % len(MARKERS)] for byte in data)
    with suppress(ToolError):
        for patch in parse(text):
            for content in FILES:
                with suppress(ToolError):
                    patched(content, patch)
    before, _, after = bytes(b"ab\n\n-+ \\@"[byte % 9] if byte < 250 else 0 for byte in data).partition(b"\0")
    if before != after:
        [patch] = parse(unified_diff("f", "f", before, after))
        assert patched(before, patch) == after


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
