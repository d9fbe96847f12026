import pytest

from tests.tools.helpers import edit, read, result_of, then, tree, write


def test_creates_folders_and_writes_the_content_as_given(project):
    result = result_of(project, write("a/b/é.txt", "x\r\ny"))
    assert result.output == "Created a/b/é.txt." and project["a/b/é.txt"] == b"x\r\ny"
    assert result.display["diff"].startswith("--- /dev/null\n+++ b/a/b/é.txt\n")


@pytest.mark.parametrize(
    ("before", "content", "after"),
    [
        (b"old", "new\n", b"new\n"),
        (b"old\n", "", b""),
        (b"\xef\xbb\xbfa\r\nb\r\n", "a\nx\nb\n", b"\xef\xbb\xbfa\r\nx\r\nb\r\n"),
        (b"a\r\nb\nc\r\n", "a\nb\nC\n", b"a\r\nb\nC\r\n"),
        (b"a\n", "a\r\nb\r\n", b"a\r\nb\r\n"),
        (b"# caf\xe9\nn = 1\n", "# caf\ufffd\nn = 2\n", b"# caf\xe9\nn = 2\n"),
    ],
)
def test_overwriting_keeps_the_files_style(project, before, content, after):
    project["f"] = before
    project.run(write("f", content))
    assert project["f"] == after


def test_will_not_spoil_bytes_that_it_could_not_show(project):
    project["f"] = b"caf\xe9 = 1\n"
    assert "not UTF-8" in result_of(project, write("f", "caf\ufffd = 2\n")).output
    assert project["f"] == b"caf\xe9 = 1\n"


@pytest.mark.parametrize("first", [read("f"), write("f", "v1\n"), edit("f", "0", "1")], ids=lambda call: call.tool)
def test_refuses_once_after_a_change_on_disk(project, first):
    project["f"], kept = "v0\n", []
    again = then(lambda: kept.append(project["f"]), write("f", "mine\n"))
    run = project.run(first, then(lambda: project.sh("echo me > f"), write("f", "mine\n")), again)
    assert [it.error for it in run.results] == [False, True, False] and "changed on disk" in run.outputs[1]
    assert kept == [b"me\n"] and project["f"] == b"mine\n"


@pytest.mark.parametrize("name", ["f", "link", "absent/../f"])
def test_the_refusal_survives_a_resume_under_any_name(project, name):
    project.sh("echo v0 > f; ln -s f link")
    project.run(read("f"))
    project["f"] = "user\n"
    assert "changed on disk" in result_of(project, write(name, "mine"), resume=True).output


def test_an_edit_does_not_hide_the_users_change(project):
    project["f"] = "a\n"
    run = project.run(read("f"), then(lambda: project.sh("echo user >> f"), edit("f", "a", "b")), write("f", "c\n"))
    assert run.results[2].error and project["f"] == b"b\nuser\n"


def test_own_edits_a_touch_and_a_new_read_do_not_refuse(project):
    project["f"] = "a\n"
    touched = then(lambda: project.sh("touch -t 200001010000 f"), write("f", "c\n"))
    changed = then(lambda: project.sh("echo user > f"), read("f"))
    run = project.run(read("f"), edit("f", "a", "b"), touched, changed, write("f", "d\n"))
    assert not any(it.error for it in run.results) and project["f"] == b"d\n"


@pytest.mark.parametrize("name", ["f/under", "new/", "new/" + "n" * 300])
def test_a_path_that_cannot_be_a_file_leaves_nothing_behind(project, name):
    project["f"] = "x"
    assert result_of(project, write(name, "y")).error and tree(project.path) == {"f": b"x"}


def test_lines_that_end_with_a_carriage_return_alone_still_do(project):
    project["f"] = b"a\rb\r"
    project.run(write("f", "a\nc\n"))
    assert project["f"] == b"a\rc\r"
