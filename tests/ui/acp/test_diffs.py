from difflib import unified_diff

from hypothesis import given
from hypothesis import strategies as st

from dropstone_plugins.ui.acp.diffs import Hunk, hunks

lines = st.lists(st.sampled_from(["a\n", "b\n", "\n", "-- a/x\n", "++ b/x\n", "@@ -1 +1 @@\n", "\\ x\n"]), max_size=20)


@given(lines, lines)
def test_hunks_rebuild_both_sides_of_each_file(old, new):
    diff = "".join(line for name in "fg" for line in unified_diff(old, new, f"a/{name}", f"b/{name}", n=20))
    expected = [Hunk(name, 1, "".join(old), "".join(new), True) for name in "fg" if old != new]
    assert list(hunks(diff)) == expected


def test_new_deleted_and_cut_files():
    diff = (
        "--- /dev/null\n+++ b/new\n@@ -0,0 +1,9 @@\n+x\n\\ The rest of the diff is left out\n"
        "--- a/gone\n+++ /dev/null\n@@ -1 +0,0 @@\n-y\n\\ No newline at end of file\n"
    )
    assert list(hunks(diff)) == [Hunk("new", 1, None, "x\n", False), Hunk("gone", 1, "y\n", "", True)]
