import difflib
from contextlib import suppress
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from dropstone import ToolError
from dropstone_plugins.tools.apply_patch.hunks import Target
from dropstone_plugins.tools.apply_patch.planning import parse
from dropstone_plugins.tools.shared.content import plain, restyled
from dropstone_plugins.tools.shared.diffs import DIFF_BYTES, changed_blocks, split_lines, unified_diff

LINES = ["a\n", "b\n", "c\n", "\n", " \n", "-- x\n", "++ y\n", "@@\n", "é\n", "\\ z\n"]
texts = st.builds(
    lambda lines, end: "".join([*lines, end]).encode(),
    st.lists(st.sampled_from(LINES), max_size=30),
    st.sampled_from(["", "a"]),
)
FRAGMENTS = ["*** Begin Patch", "*** End Patch", "*** Update File: f", "*** Add File: g", "*** End of File", "@@"]
FRAGMENTS += [
    "@@ a",
    "@@ -9,0 +1 @@",
    "--- a/f",
    "+++ b/f",
    "diff --git a/f b/f",
    " a",
    "-b",
    "+c",
    "",
    "\\ No newline",
]


@st.composite
def versions(draw):
    before = draw(texts)
    lines = split_lines(before)
    for _ in range(draw(st.integers(0, 3))):
        start = draw(st.integers(0, len(lines)))
        lines[start : start + draw(st.integers(0, 2))] = split_lines(draw(texts))[:2]
    return before, b"".join(lines)


def patched(data, text):
    [patch] = parse(text)
    return Target(data, Path("f"), "f").patched(patch.hunks)


@settings(max_examples=120)
@given(versions() | st.tuples(texts, texts))
def test_a_diff_turns_one_version_into_the_other(pair):
    before, after = pair
    assert before == after or patched(before, unified_diff("f", "f", before, after)) == after


@given(versions(), st.integers(0, 3))
def test_diffs_from_difflib_apply(pair, context):
    before, after = (it + b"\n" for it in pair)
    text = b"".join(
        difflib.diff_bytes(difflib.unified_diff, split_lines(before), split_lines(after), b"f", b"f", n=context)
    )
    assert before == after or patched(before, text.decode()) == after


@given(versions(), st.randoms(use_true_random=False))
def test_restyling_changes_only_line_endings_and_keeps_those_of_unchanged_lines(pair, random):
    old = b"".join(line.replace(b"\n", random.choice([b"\n", b"\r\n"])) for line in split_lines(pair[0]))
    assert plain(restyled(old, pair[1], b"\n")) == pair[1] and restyled(old, pair[0], b"\n") == old


@settings(max_examples=120)
@given(st.sampled_from(["--- a/f\n+++ b/f\n@@", "*** Begin Patch"]), st.lists(st.sampled_from(FRAGMENTS), max_size=8))
def test_any_patch_applies_or_is_refused_in_words(start, lines):
    with suppress(ToolError):
        for patch in parse("\n".join([start, *lines, "*** End Patch" * start.startswith("*")])):
            assert set(Target(b"a\nb\n", Path("f"), "f").patched(patch.hunks).split()) <= {
                b"a",
                b"b",
                b"c",
                b"++",
                b"b/f",
            }


def test_distant_changes_in_a_large_file_stay_small():
    before = b"".join(b"line %d\n" % number for number in range(200_000))
    after = before.replace(b"line 7\n", b"").replace(b"line 199000\n", b"x\ny\n")
    blocks = [(it.line, it.old, it.new) for it in changed_blocks(before, after)]
    assert blocks == [(7, [b"line 7\n"], []), (199_000, [b"line 199000\n"], [b"x\n", b"y\n"])]


def test_a_huge_diff_is_cut_and_says_so():
    diff = unified_diff("f", "f", b"", b"a line\n" * 100_000)
    assert len(diff) < DIFF_BYTES + 100 and diff.endswith("left out\n")
