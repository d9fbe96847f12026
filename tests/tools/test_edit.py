import os

import pytest

from dropstone import Decision
from tests.tools.helpers import edit, patch, read, result_of, then, write

BOM = b"\xef\xbb\xbf"


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        (b"a\nb", "a", "x", b"x\nb"),
        (BOM + b"a\r\nb\r\n", "a\nb", "a\nx\nb", BOM + b"a\r\nx\r\nb\r\n"),
        (b"a\rb\r", "a\nb", "a\nx\nb", b"a\rx\rb\r"),
        (b"a\r\nb", "b", "b\nc", b"a\r\nb\r\nc"),
        (b"a\r\nb\r\n", "\nb", "", b"a\r\n"),
        (b"a\nb\n", "a\r\nb", "x\r\ny", b"x\ny\n"),
        (b"a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "a\nB\nc\nd", b"a\r\nB\nc\r\nd\n"),
        (b"a\r\nb\nc\r\n", "b", "b\nx", b"a\r\nb\nx\nc\r\n"),
        (b"# d\xe9j\xe0\nn = 1\n", "n = 1", "n = 2", b"# d\xe9j\xe0\nn = 2\n"),
        (b"f(a.*)\r\n", "(a.*)\n", "\\1 $& \\g<0>\n", b"f\\1 $& \\g<0>\r\n"),
        (b"a\\\r\nb\r\n", "a\\\nb", "c", b"c\r\n"),
    ],
)
def test_bytes_outside_the_change_stay(project, before, old, new, after):
    project["f"] = before
    assert not result_of(project, edit("f", old, new)).error
    assert project["f"] == after


def test_replace_all_follows_each_lines_ending(project):
    project["f"] = b"x x\r\nx\n"
    project.run(edit("f", "x", "y\nz", replaceAll=True))
    assert project["f"] == b"y\r\nz y\r\nz\r\ny\nz\n"


@pytest.mark.parametrize(
    ("before", "old", "new", "message"),
    [
        (b"x\ny\nx\n", "x", "z", "at lines 1, 3."),
        (b"a\na\na\n", "a\na", "z", "at lines 1, 2."),
        (b"a\r\nb\na\nb\n", "a\nb", "z", "at lines 1, 3."),
        (b"x\n", "", "z", "use write"),
        (b"x\n", "x", "x", "the same"),
        (b"caf\xe9\n", "caf\ufffd", "z", "not UTF-8"),
        (b"caf\xe9 x\n", "x", "\ufffd", "not UTF-8"),
        ("x\n".encode("utf-16"), "x", "yz", "is UTF-16"),
        ("x=1\n".encode("utf-16"), "x=1", "x=2", "is UTF-16"),
        (b"x\n", "x", "\ud83d", "surrogate"),
    ],
)
def test_refusals_change_nothing(project, before, old, new, message):
    project["f"] = before
    result = result_of(project, edit("f", old, new))
    assert result.error and message in result.output and project["f"] == before


def test_a_miss_shows_the_nearest_text(project):
    project["f.py"] = "".join(f"def step_{n}(value):\n\treturn value + {n}\n\n" for n in range(500))
    output = result_of(project, edit("f.py", "def step_321(value):\n    return value + 321", "pass")).output
    assert "964\tdef step_321(value):\n965\t\treturn value + 321" in output and "step_1(" not in output


@pytest.mark.parametrize("call", [edit(".env", "TOKEN=x", "y"), patch("*** Update File: .env", "-TOKEN=x", "+y")])
def test_a_miss_does_not_quote_a_secret(project, call):
    project[".env"], project.config["permission"] = "TOKEN=hunter2\n", {"edit": "allow"}
    output = result_of(project, call, auto=False).output
    assert "Nothing was changed" in output and "hunter2" not in output


EACH_TOOL = pytest.mark.parametrize(
    "call",
    [edit("f", "old", "new"), write("f", "new\n"), patch("*** Update File: f", "-old", "+new")],
    ids=lambda call: call.tool,
)


@EACH_TOOL
def test_a_link_and_its_targets_mode_stay(project, call):
    project["real/t"] = "old\n"
    project.sh("chmod 751 real/t; ln -s real/t f")
    with open(project.path / "f") as reader:
        project.run(call)
        assert reader.read() == "old\n"  # The file was replaced, not written over.
    assert os.readlink(project.path / "f") == "real/t" and project["real/t"] == b"new\n"
    assert (project.path / "f").stat().st_mode & 0o777 == 0o751 and os.listdir(project.path / "real") == ["t"]


@EACH_TOOL
def test_hard_links_stay_together(project, call):
    project["f"] = "old\n"
    project.sh("ln f twin")
    project.run(call)
    assert project["f"] == project["twin"] == b"new\n"


@EACH_TOOL
def test_the_approval_shows_the_diff_that_is_then_made(project, call):
    project["f"] = "old\n"
    run = project.run(call, auto=False, answers=[Decision("once")])
    assert run.asked[0].diff == run.results[0].display["diff"] == "--- a/f\n+++ b/f\n@@ -1,1 +1,1 @@\n-old\n+new\n"


@EACH_TOOL
@pytest.mark.parametrize(("setup", "message"), [("mkdir f", "a folder"), ("mkfifo f", "not a regular file")])
def test_only_files_are_edited(project, call, setup, message):
    project.sh(setup)
    assert message in result_of(project, call).output


@EACH_TOOL
@pytest.mark.skipif(os.geteuid() == 0, reason="root may write to any file")
def test_a_read_only_file_is_refused(project, call):
    project.sh("echo old > f; chmod 444 f")
    assert "read-only" in result_of(project, call).output and project["f"] == b"old\n"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (edit("f", "olde", "new"), "1\told"),
        (edit("absent", "old", "new"), "does not exist"),
        (edit("f", "old", "\ud83d"), "surrogate"),
        (patch("*** Update File: f", "-olde", "+new"), "1\told"),
        (write(".", "new"), "a folder"),
    ],
)
def test_a_change_that_cannot_be_made_asks_nobody(project, call, message):
    project["f"] = "old\n"
    run = project.run(call, auto=False)
    assert message in run.outputs[0] and not run.asked and not run.alerts


def test_whether_an_edit_fits_a_secret_is_not_told_unasked(project):
    project[".env"] = "TOKEN=hunter2\n"
    run = project.run(edit(".env", "TOKEN=h", "x"), edit(".env", "TOKEN=z", "x"), auto=False)
    assert len(run.asked) == 2 and run.outputs[0] == run.outputs[1]


def test_a_write_over_unseen_changes_is_refused_before_it_asks(project):
    project["f"] = "old\n"
    steps = read("f"), then(lambda: project.sh("echo mine > f"), write("f", "new\n")), write("f", "newer\n")
    run = project.run(*steps, auto=False, answers=[Decision("once")])
    assert "changed on disk" in run.outputs[1] and len(run.asked) == 1 and project["f"] == b"newer\n"


@EACH_TOOL
@pytest.mark.parametrize("auto", [False, True])
def test_a_link_to_itself_stays(project, call, auto):
    project.sh("ln -s f f")
    result = result_of(project, call, auto=auto, answers=[Decision("once")])
    assert result.error and "link" in result.output and "Plugin" not in result.output
    assert os.readlink(project.path / "f") == "f"


def test_the_model_is_told_when_it_mixes_encodings(project):
    project["old"], project["new"] = b"caf\xe9 a b\n", "café a\n"
    outputs = project.run(edit("old", " a", " z"), edit("new", " a", " é"), edit("old", "b", "é")).outputs
    assert outputs[:2] == ["Updated old.", "Updated new."] and "It is not UTF-8, but" in outputs[2]
