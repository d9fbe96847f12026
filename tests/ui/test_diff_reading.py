from difflib import unified_diff

from hypothesis import given
from hypothesis import strategies as st

from dropstone_plugins.ui.shared.diffs import Hunk, read_diff

lines = st.lists(st.sampled_from(["a\n", "b\n", "\n", "-- a/x\n", "++ b/x\n", "@@ -1 +1 @@\n", "\\ x\n"]), max_size=20)


def hunks(diff):
    found = [it for it in read_diff(diff) if isinstance(it, Hunk)]
    return [(*it.names, it.start, it.side("-"), it.side("+"), it.whole) for it in found]


@given(lines, lines)
def test_hunks_rebuild_both_sides_of_each_file(old, new):
    diff = "".join(line for name in "fg" for line in unified_diff(old, new, f"a/{name}", f"b/{name}", n=20))
    assert hunks(diff) == [(name, name, 1, "".join(old), "".join(new), True) for name in "fg" if old != new]


def test_new_deleted_and_cut_files():
    diff = (
        "--- /dev/null\n+++ b/new\n@@ -0,0 +1,9 @@\n+x\n\\ The rest of the diff is left out\n"
        "--- a/gone\n+++ /dev/null\n@@ -1 +0,0 @@\n-y\n\\ No newline at end of file\n"
    )
    assert hunks(diff) == [("", "new", 1, "", "x\n", False), ("gone", "", 1, "y\n", "", True)]
