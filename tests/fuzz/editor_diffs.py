"""Any text that a tool gives as its diff can be split into hunks."""

import sys

import atheris

with atheris.instrument_imports(include=["dropstone_plugins"]):
    from dropstone_plugins.ui.acp.diffs import hunks


def check(data):
    diff = "--- a/f\n+++ b/f\n@@ -1" + data.decode(errors="replace")
    for hunk in hunks(diff):
        assert hunk.line >= 1 and len(hunk.new) <= len(diff)


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
