"""Ignore patterns against git itself, and merging."""

import subprocess

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dropstone_plugins.common.ignore_patterns import Patterns
from dropstone_plugins.safety.checkpoints.merge import hunks, merge

NAMES = ["a", "b", "ab", "a.b", "1", "!a", "a ", "[", "-"]
FOLDERS = ["a", "ab", "a/a", "a/ab", "ab/a", "a/a/a"]
FILES = sorted({f"{folder}/{name}".lstrip("/") for folder in ["", *FOLDERS] for name in NAMES} - {*FOLDERS})
PIECES = [*"ab./*?!#[]- \\", "/", "*", "/**/", "/**", "**/", "[a-b]", "[!a]", "[]a]", "[b-a]", "[[:digit:]]", "\\ "]
patterns = st.lists(st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map("".join), min_size=1, max_size=4)
lines = st.lists(st.sampled_from([b"a\n", b"b\n", b"c\r\n", b"d\n", b"e\n", b"\n"]), max_size=12)


def is_ignored(rules, path):
    parents = [path[:end] for end, char in enumerate(path) if char == "/"]
    return any(rules.verdict(it, True) for it in parents) or bool(rules.verdict(path, False))


@pytest.fixture
def repository(project):
    project.sh("git init -q")
    for name in FILES:
        project[name] = ""
    return project


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(patterns)
def test_patterns_agree_with_git(repository, rules):
    repository[".git/info/exclude"] = content = "\n".join(rules).encode()
    listed = subprocess.check_output(["git", "ls-files", "-oz", "--exclude-standard"], cwd=repository.path, text=True)
    ours = Patterns(content)
    assert [it for it in FILES if not is_ignored(ours, it)] == sorted(listed.split("\0")[:-1])


def test_patterns_as_people_save_them():
    rules = Patterns("\ufeff*.log\r\n# é\r\nrésumé/  \r\n!keep.log".encode())
    assert [rules.verdict(it, True) for it in ("d/a.log", "résumé", "keep.log", "x")] == [True, True, False, None]


def test_no_pattern_takes_exponential_time():
    rules = Patterns(b"*a" * 40 + b"b\n" + b"**/a/" * 40 + b"b\n")
    assert rules.verdict("a" * 200, False) is None and rules.verdict("a/" * 200 + "c", False) is None


@given(lines, lines)
def test_a_merge_with_one_side_changed_is_that_side(base, changed):
    base, changed = b"".join(base), b"".join(changed)
    assert merge(base, changed, base) == merge(base, base, changed) == merge(base, changed, changed) == changed


@given(lines, lines, lines)
def test_a_merge_keeps_every_line_that_either_side_added(base, ours, theirs):
    ours, theirs = [*ours[:3], b"ours\n", *ours[3:]], [*theirs[:1], b"theirs\n", *theirs[1:]]
    merged = merge(*map(b"".join, (base, ours, theirs)))
    assert merged is None or merged.count(b"ours\n") == merged.count(b"theirs\n") == 1


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged"),
    [
        (b"a\nb\n", b"A\nb\n", b"a\nB\n", b"A\nB\n"),
        (b"a\n", b"a\nb\n", b"A\n", b"A\nb\n"),
        (b"a\n", b"a\nb\n", b"a\nc\n", None),
        (b"a\nb\nc\n", b"c\n", b"a\nx\nb\nc\n", None),
        (b"a\n", b"a\nb\n", b"a", None),
        (b"a\nc\n", b"a\nb\nc\n", b"a\nb\nC\n", None),
        (b"a\n}\n}\nb\n", b"a\n}\nb\n", b"A\n}\nb\n", None),
    ],
)
def test_only_overlapping_edits_conflict(base, ours, theirs, merged):
    assert merge(base, ours, theirs) == merge(base, theirs, ours) == merged


def test_many_scattered_changes_are_told_apart():
    old = [b"%d\n" % number for number in range(40_000)]
    assert len(list(hunks(old, [b"x\n" if number % 2 else line for number, line in enumerate(old)]))) == 20_000
