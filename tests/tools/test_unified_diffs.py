import os

import pytest

from dropstone.testing import Call
from tests.tools.helpers import result_of, tree


def apply(project, text):
    return result_of(project, Call("apply_patch", patchText=text))


@pytest.mark.parametrize(
    "command", ["git show", "git show -U0", "git show --no-prefix", "git format-patch -1 --stdout"]
)
def test_replays_what_git_wrote(project, command):
    numbers = "".join(f"{number}\n" for number in range(40))
    old = {"a b.txt": numbers, "é.txt": "x\n", "gone": "bye\n", "from": numbers * 2, "tool": "#!\n", "eof": "a"}
    old |= {"sql": "-- a\n", "win": "\ufeffa\r\nb\r\n", "to_unix": "a\r\n", "pure": "same\n" * 9}
    for name, content in old.items():
        project[name] = content
    project.commit()
    project.sh("git mv from to; echo more >> to; git mv pure purer; rm gone; chmod +x tool; touch empty")
    project["a b.txt"], project["é.txt"] = numbers.replace("\n5\n", "\n").replace("30\n", "30\nnew\n"), "y"
    project["d/new"], project["eof"], project["sql"] = "n\r\n", "a\n", "++ b\n"
    project["win"], project["to_unix"] = "\ufeffz\r\nb\r\n", "a\n"
    project.commit("change\n\n- a point\n+ another")
    wanted = tree(project.path)
    project.sh(f"{command} > ../patch; git reset -q --hard HEAD~")
    result = apply(project, (project.path.parent / "patch").read_bytes().decode())
    assert not result.error, result.output
    assert tree(project.path) == wanted and os.access(project.path / "tool", os.X_OK)


@pytest.mark.parametrize(
    "text",
    [
        "--- f\t2001-01-01 10:00:00\n+++ f\t2001-01-02 10:00:00\n@@ -1,3 +1,3 @@\n a\n-b\n+x\n c\n",
        "--- f.orig\n+++ f\n@@ -2 +2 @@\n-b\n+x",
        "--- f\n+++ f.new\n@@ -2 +2 @@\n-b\n+x\n",
        "diff -ru old/f new/f\n--- old/f\n+++ new/f\n@@ -2 +2 @@\n-b\n+x\nOnly in new: g\n",
        "Here it is:\n```diff\n--- a/f\n+++ b/f\n@@ -70,9 +70,1 @@ def f():\n a\n-b\n+x\n```\n",
        "--- a/f\n+++ b/f\n@@ -1,1 +1,1 @@\n a\n-b\n+x\n\n",
        "--- a/f\r\n+++ b/f\r\n@@ ... @@\r\n-b\r\n+x\r\n",
    ],
)
def test_dialects_and_wrong_numbers(project, text):
    project["f"] = "a\nb\nc\n"
    assert apply(project, text).output == "Updated f." and tree(project.path) == {"f": b"a\nx\nc\n"}


def test_empty_files_in_folders_named_like_the_prefixes_of_git(project):
    project["a/__init__.py"], project["__init__.py"], project["a/run"] = "", "", ""
    project.commit()
    project.sh("rm a/__init__.py; chmod +x a/run; mkdir b; touch b/new; git add -A")
    text = project.sh("git diff --cached --no-renames; git reset -q --hard")
    assert apply(project, text).output == "Deleted a/__init__.py.\nUpdated a/run.\nCreated b/new."


def test_of_equal_places_the_one_nearest_its_line_number_wins(project):
    project["f"] = "x\n.\n.\n.\nx\n.\n.\n.\nx\n"
    apply(project, "--- a/f\n+++ b/f\n@@ -6 +6 @@\n-x\n+y\n")
    assert project["f"] == b"x\n.\n.\n.\ny\n.\n.\n.\nx\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("--- a/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n", "does not show"),
        ("diff --git a/f b/f\ndeleted file mode 100644\nindex e69de29..0000000\n", "does not show"),
        ("--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+a\n", "never overwrite"),
        ("--- a/f\n+++ b/f\n@@ -1,3 +1,3 @@\n-a\n+A\nb\n-c\n+C\n", "starts with a space"),
        ("--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+A\nand then\n@@\n-c\n+C\n", "does not follow"),
        ("diff --git a/f b/f\nindex 1..2 100644\nBinary files a/f and b/f differ\n", "git apply"),
        ("diff --git a/l b/l\nnew file mode 120000\n--- /dev/null\n+++ b/l\n@@ -0,0 +1 @@\n+f\n", "git apply"),
    ],
)
def test_refusals(project, text, message):
    project["f"] = "a\nb\nc\n"
    assert message in apply(project, text).output and tree(project.path) == {"f": b"a\nb\nc\n"}


def test_a_change_after_a_line_that_lost_its_space_is_not_dropped(project):
    project["f"] = "a\nb\nc\n"
    diff = "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+x\n"
    assert "line 8, '+y'" in apply(project, f"{diff}b\nc\n+y\n").output and project["f"] == b"a\nb\nc\n"
    assert apply(project, f"```diff\n{diff}```\n- It changes a.\n").output == "Updated f."


def test_a_blank_line_in_a_new_file_needs_no_plus(project):
    apply(project, "--- /dev/null\n+++ b/f\n@@ -0,0 +1,3 @@\n+a\n\n+b\n")
    assert project["f"] == b"a\n\nb\n"
