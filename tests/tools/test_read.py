import base64
import os
import re

import pytest

from tests.tools.helpers import read, result_of

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="


@pytest.mark.parametrize(
    ("content", "shown"),
    [
        (b"a\n\nb\n", "1\ta\n2\t\n3\tb"),
        (b"\xef\xbb\xbfa\r\nb", "1\ta\n2\tb"),
        (b"d\xe9j\xc3\xa0\n", "1\td\ufffdjà"),
        ("a\x0cb\u2028c\n".encode(), "1\ta\x0cb\u2028c"),
        (b"", "(empty file)"),
        (b"GIF89a is a format\n", "1\tGIF89a is a format"),
        (b"\x7fELF\0\0", "f is a binary file of 6 bytes."),
    ],
)
def test_content(project, content, shown):
    project["f"] = content
    assert result_of(project, read("f")).output == shown


def test_offset_and_limit(project):
    project["f"] = "a\nb\nc\nd"
    outputs = project.run([read("f", offset=2, limit=2), read("f", offset=4), read("f", offset=5), read("f", limit=-1)])
    assert sorted(outputs.outputs) == [
        "2\tb\n3\tc\n[Lines 2-3 of 4. Continue with offset=4.]",
        "4\td",
        "offset 5 is past the end: the file has 4 lines.",
        "offset and limit must be positive.",
    ]


@pytest.mark.parametrize(("width", "count", "window"), [(1, 4500, 10**6), (300, 500, 10**6), (40, 200, 16_000)])
def test_pages_follow_each_other_without_a_gap(project, width, count, window):
    project.limit["context"] = window
    project["f"] = ("é" * width + "\n") * count

    def next_page(request):
        more = re.search(r"offset=(\d+)", request["messages"][-1]["content"])
        return read("f", offset=int(more[1])) if more else "Done."

    pages = project.run(read("f"), *[next_page] * 20).outputs
    rows = [row for page in pages for row in page.split("\n") if not row.startswith("[Lines")]
    assert len(pages) > 1 and rows == [f"{number + 1}\t{'é' * width}" for number in range(count)]


def test_far_into_a_large_file(project):
    project["f"] = b"".join(b"line %d\n" % number for number in range(1, 300_001))
    assert result_of(project, read("f", offset=299_999)).output == "299999\tline 299999\n300000\tline 300000"


def test_a_line_longer_than_a_page_is_cut_and_the_next_is_reachable(project):
    project["f"] = "é" * 200_000 + "\nnext\n"
    first, second = project.run(read("f"), read("f", offset=2)).outputs
    assert len(first.encode()) <= 50 * 1024 and "The line goes on" in first and first.endswith("offset=2.]")
    assert second == "2\tnext"


def test_a_folder(project):
    project["d/b.txt"] = project["d/a/x"] = project["d/.hidden"] = ""
    whole, part = project.run(read("d"), read("d", offset=2, limit=1)).outputs
    assert whole == ".hidden\na/\nb.txt" and part == "a/\n[Entries 2-2 of 3. Continue with offset=3.]"


def test_an_image_is_known_by_its_content(project):
    project["shot.jpg"], project["huge.png"] = base64.b64decode(PIXEL), base64.b64decode(PIXEL) + bytes(4_000_000)
    small, huge = project.run(read("shot.jpg"), read("huge.png")).results
    assert [(it.media_type, it.data) for it in small.images] == [("image/png", PIXEL)]
    assert huge.error and not huge.images and "Scale" in huge.output


def test_what_cannot_be_read(project):
    project["config.json"] = ""
    os.mkfifo(project.path / "pipe")
    typo, pipe = project.run(read("confg.json"), read("pipe")).results
    assert typo.error and typo.output == "confg.json does not exist. Similar names in its folder: config.json."
    assert pipe.error and "not a regular file" in pipe.output


def test_utf16_is_named(project):
    project["requirements.txt"] = "rich\r\n".encode("utf-16")
    assert project.run(read("requirements.txt")).outputs[0].startswith("requirements.txt is UTF-16")


def test_a_name_that_only_looks_the_same_is_spelled_out(project):
    project["1.00\u202fPM.png"] = ""
    assert project.run(read("1.00 PM.png")).outputs[0].endswith(r"folder: '1.00\u202fPM.png'.")
