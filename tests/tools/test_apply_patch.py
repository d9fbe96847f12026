import errno
import os

import pytest

from dropstone.testing import Call
from tests.tools.helpers import patch, result_of, tree

TWINS = "class A:\n  def f():\n    pass\nclass B:\n  def f():\n    pass\n"


@pytest.mark.parametrize(
    ("before", "hunks", "after"),
    [
        ("a\nb\n", " a|-b|+c", "a\nc\n"),
        ("a\nb\nc\nd\n", "@@|-a|+A||@@|-d|+D|", "A\nb\nc\nD\n"),
        ("a\n\nb\n", "@@| a||-b|+c", "a\n\nc\n"),
        (TWINS, "@@ class B:|@@   def f():|-    pass|+    go", TWINS[:-5] + "go\n"),
        (TWINS, "@@ class B| class B:|+  x = 1", TWINS.replace("B:\n", "B:\n  x = 1\n")),
        ("def f():\n  a\n  b\n", "@@ def f():|-  a|+  A|@@ def f():|-  b|+  B", "def f():\n  A\n  B\n"),
        ("# see two\ntwo\nthree\n", "@@ two|+new", "# see two\ntwo\nnew\nthree\n"),
        ("a\nb\n", "@@|+c", "a\nb\nc\n"),
        ("", "@@|+a", "a\n"),
        ("x\ny\nx\n", "@@|-x|+z|*** End of File", "x\ny\nz\n"),
        ("x\ny\nx\n", "@@|-x|+1|@@|-x|+2", "1\ny\n2\n"),
        ("x\ny\nx\n", "@@ -3,1 +3,1 @@|-x|+z", "x\ny\nz\n"),
        ("a\nb", "@@|-b|+c", "a\nc"),
        ("a\nb", "@@| b|+c", "a\nb\nc"),
        ("a  \nb\n", "@@| a|-b|+c", "a  \nc\n"),
        ("*** End Patch\nb\n", "@@| *** End Patch|-b|+*** Add File: x", "*** End Patch\n*** Add File: x\n"),
        ("\ufeffa\r\nb\r\n", "@@|-a|+x|+y| b", "\ufeffx\r\ny\r\nb\r\n"),
        ("a\r\nb\nc\r\n", "@@| a|-b|+B| c", "a\r\nB\nc\r\n"),
        ("a\x0cb\u2028c\nd\n", "@@| a\x0cb\u2028c|-d|+e", "a\x0cb\u2028c\ne\n"),
        ("caf\udce9\nb\n", "@@| caf\ufffd|-b|+c", "caf\udce9\nc\n"),
    ],
)
def test_update(project, before, hunks, after):
    project["f"] = os.fsencode(before)
    assert result_of(project, patch("*** Update File: f", *hunks.split("|"))).output == "Updated f."
    assert project["f"] == os.fsencode(after)


def test_add_move_and_delete(project):
    project["run.sh"], project["old"] = "x\ny\n", "bye\n"
    project.sh("chmod 755 run.sh")
    move = ["*** Update File: run.sh", "*** Move to: bin/run", "@@", " x", "-y", "+z"]
    added = ["*** Add File: src/new", "+a", "", "+b", "", "*** Add File: empty"]
    result = result_of(project, patch(*added, *move, "*** Delete File: old"))
    assert tree(project.path) == {"src": None, "src/new": b"a\n\nb\n", "empty": b"", "bin": None, "bin/run": b"x\nz\n"}
    assert os.access(project.path / "bin/run", os.X_OK)
    assert result.output == "Deleted old.\nCreated src/new.\nCreated empty.\nMoved run.sh to bin/run."
    assert "--- a/run.sh\n+++ b/bin/run\n" in result.display["diff"]


def moves(*pairs):
    return "|".join(f"*** Update File: {old}|*** Move to: {new}" for old, new in pairs)


@pytest.mark.parametrize(
    ("sections", "after"),
    [
        ("*** Update File: a|-1|+x|*** Update File: ./a|-x|+y", {"a": b"y\n", "b": b"2\n"}),
        ("*** Delete File: a|*** Add File: a|+x", {"a": b"x\n", "b": b"2\n"}),
        ("*** Add File: c|+x|*** Update File: c|-x|+y|*** Delete File: b", {"a": b"1\n", "c": b"y\n"}),
        (moves("ac") + "|*** Add File: a|+x", {"a": b"x\n", "b": b"2\n", "c": b"1\n"}),
        ("*** Delete File: b|" + moves("ab"), {"b": b"1\n"}),
        (moves("ac", "ba", "cb"), {"a": b"2\n", "b": b"1\n"}),
        (moves("ac") + "|*** Delete File: c", {"b": b"2\n"}),
    ],
)
def test_sections_build_on_each_other(project, sections, after):
    project["a"], project["b"] = "1\n", "2\n"
    assert not result_of(project, patch(*sections.split("|"))).error
    assert tree(project.path) == after


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ("*** Update File: absent|-p|+q", "absent does not exist"),
        ("*** Delete File: absent", "absent does not exist"),
        ("*** Delete File: d", "is a folder"),
        ("*** Add File: b|+x", "never overwrite"),
        ("*** Add File: absent/../b|+x", "never overwrite"),
        ("*** Add File: dangling|+x", "never overwrite"),
        (moves(["b", "d/f"]), "never overwrite"),
        (moves(["link", "d/link"]), "is a link"),
        ("*** Update File: b|-twoo|+x", "2\ttwo"),
        ("*** Update File: b|-one|+x", "fits at line 1 and at line 3"),
        ("*** Update File: b|-two|+x|@@|-one|-two|+y", "in the file's order"),
        (moves(["b", "folder/"]), "names a folder"),
        ("*** Update File: b|@@ three|+x", "anchor"),
        ("*** Update File: b|-two|+x|*** End of File", "at its end"),
        ("*** Update File: b|-two|+x|*** Update File: link|@@|+y", "links to one file"),
        ("*** Update File: b|two|+x", "line 10, 'two'"),
        ("*** Update File: b", "has no lines"),
        ("*** Add File: c|x", "starts with +"),
        ("*** Add File:|+x", "path is missing"),
        ("*** Rename File: b", "expected *** Add File:"),
        ("*** End Patch|*** Delete File: b", "must come between"),
        ("*** Add File: b/under|+x", "Could not save"),
        ("*** Add File: c|+x|*** Add File: c/under|+x", "Could not save"),
    ],
)
def test_a_fault_anywhere_changes_nothing(project, section, message):
    project["a"], project["b"], project["d/f"], project["gone"] = "1\n", "one\ntwo\none\n", "", ""
    project.sh("ln -s b link; ln -s nowhere dangling; mkdir .keep")
    before = tree(project.path)
    good = [
        "*** Update File: a",
        "*** Move to: new/a",
        "-1",
        "+2",
        "*** Delete File: gone",
        "*** Add File: n/e/w",
        "+x",
    ]
    result = result_of(project, patch(*good, *section.split("|")))
    assert result.error and message in result.output and tree(project.path) == before


@pytest.mark.parametrize("failing", ["fsync", "replace"])
def test_a_disk_that_fails_midway_changes_nothing(project, monkeypatch, failing):
    project["a"] = project["b"] = "1\n"
    real, calls = getattr(os, failing), []

    def fail_the_second(*args):
        calls.append(args)
        if len(calls) == 2:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(*args)

    project.config["plugins"] = {"disable": ["checkpoints"]}
    monkeypatch.setattr(os, failing, fail_the_second)
    result = result_of(project, patch("*** Update File: a", "-1", "+2", "*** Update File: b", "-1", "+2"))
    assert "No space left" in result.output and tree(project.path) == {"a": b"1\n", "b": b"1\n"}


def test_deleting_a_link_leaves_its_target(project):
    project.sh("echo x > f; ln -s f link")
    project.run(patch("*** Delete File: link"))
    assert tree(project.path) == {"f": b"x\n"}


@pytest.mark.parametrize("shape", ["```\n{}\n```", "apply_patch <<'EOF'\n{}\nEOF\n", "\n  {}\n\n", "\ufeff{}"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_what_surrounds_the_envelope_is_ignored(project, shape, newline):
    text = shape.format("*** Begin Patch\n*** Add File: f\n+x\n*** End Patch").replace("\n", newline)
    project.run(Call("apply_patch", patchText=text))
    assert tree(project.path) == {"f": b"x\n"}


@pytest.mark.parametrize(("text", "message"), [("*** Begin Patch\n*** Add File: f\n+x", "cut short"), ("", "no file")])
def test_an_incomplete_patch(project, text, message):
    assert message in result_of(project, Call("apply_patch", patchText=text)).output and project["f"] is None


def test_paths_start_at_the_project_root(project):
    project["sub/x"] = ""
    project.commit()
    project.run(patch("*** Add File: f", "+x"), directory=project.path / "sub")
    assert project["f"] == b"x\n"


@pytest.mark.parametrize("pair", [("a", "../outside"), ("a", "locked"), (".env", "plain"), ("private", "plain")])
def test_both_ends_of_a_move_are_judged(project, pair):
    project["a"] = project[".env"] = project["private"] = "x\n"
    project.config["permission"] = {"edit": {"*": "allow", "locked": "deny"}, "read": {"private": "deny"}}
    assert result_of(project, patch(*moves(pair).split("|")), auto=False).display["refused"]
    assert project[pair[0]] == b"x\n" and project[pair[1]] is None


TWINS = "class A:\n  def f():\n    x\n\n  def g():\n    x\ndef f():\n    x\n"


@pytest.mark.parametrize(
    ("hunks", "line"),
    [
        ("@@ def f():|-    x|+new", 8),
        ("@@   def f():|-    x|+new", 3),
        ("@@ class A:|@@ def f():|-    x|+new", 3),
        ("@@ def g():|-    x|+new", 6),
        ("@@ def g():| |   def g():|-    x|+new", 6),
        ("@@|   def g():|@@|+new", 6),
        ("@@ -2 +2 @@ def g():|-    x|+new", 6),
        ("@@ -3 +3 @@ def g():|-    x|+new", 3),
        ("@@ -2 +2 @@ def gone():|-    x|+new", 3),
    ],
)
def test_a_hunk_goes_where_all_its_clues_point(project, hunks, line):
    project["a"] = TWINS
    assert not result_of(project, patch("*** Update File: a", *hunks.split("|"))).error
    assert project["a"].split(b"\n").index(b"new") + 1 == line


def test_an_anchor_whose_block_holds_both_places_does_not_choose(project):
    method = "    def {}(self):\n        check()\n        return 1\n\n"
    project["f"] = before = "class A:\n" + method.format("one") + method.format("two")
    vague, clear = (
        patch("*** Update File: f", anchor, "-        return 1", "+        return 2")
        for anchor in ("@@ class A:", "@@ def one(self):")
    )
    assert "fits at line 4 and at line 8" in project.run(vague, clear).outputs[0]
    assert project["f"] == before.replace("1", "2", 1).encode()
