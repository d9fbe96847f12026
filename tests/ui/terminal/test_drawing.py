import difflib
import re
from unittest import mock

import anyio
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from dropstone_plugins.common.text import printable
from dropstone_plugins.ui.terminal import diffs
from dropstone_plugins.ui.terminal.files import best_matches
from dropstone_plugins.ui.terminal.footer import short_cost
from dropstone_plugins.ui.terminal.markdown import MarkdownStream
from dropstone_plugins.ui.terminal.paint import Painter

PARTS = [
    "\n",
    "\n\n",
    "```",
    "```py\n",
    "~~~",
    "| a ",
    "|-|",
    "# ",
    "- ",
    "1. ",
    "> ",
    "  ",
    "**",
    "`",
    "[a](b)",
    '"""',
]
markdown = st.lists(st.sampled_from([*PARTS, "word ", "漢字", "\x1b[2J", "\r", "\t", "\\", "_"]), max_size=60).map(
    "".join
)


def drawn(text, size=7, width=60):
    stream, rows = MarkdownStream(Painter(width)), []
    for start in range(0, len(text), size):
        rows += stream.feed(text[start : start + size])
    return [*rows, *stream.close()]


def bare(text, **more):
    return "\n".join(map(printable, drawn(text, **more))).removeprefix("\n")


@given(markdown, st.integers(1, 20))
def test_neither_the_size_of_deltas_nor_previews_change_the_rows(text, size):
    stream, rows = MarkdownStream(Painter(60)), []
    for start in range(0, len(text), size):
        rows += stream.feed(text[start : start + size])
        stream.preview()
    assert [*rows, *stream.preview()] == [*rows, *stream.close()] == drawn(text, size=10_000)
    assert all(printable(row) == re.sub(r"\x1b\[[\d;]*m", "", row) and "\n" not in row for row in rows)


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("List<T> &amp; __init__.py a_b_c [/] [b]x", "  List<T> &amp; __init__.py a_b_c [/] [b]x"),
        ("2*3*4, **/*.js and src/**/*.ts, *.c,*.h", "  2*3*4, **/*.js and src/**/*.ts, *.c,*.h"),
        (r"a\.b \\host \*x\* **src/** (*a*). **/new** 是**重点**的", r"  a\.b \\host *x* src/ (a). /new 是重点的"),
        ("- ```js\n  let a\n  ```\n**after**", "  • \n\n      let a\n\n  after"),
        ("|| true\n| wc -l", "  || true\n  | wc -l"),
        ("[docs](https://example.com/é)", "  docs (https://example.com/%C3%A9)"),
        ("1. one\n   - two\n> quoted", "  1. one\n     • two\n  ▎ quoted"),
        ("````md\n```\n# kept\n```\n````\nafter", "    ```\n    # kept\n    ```\n\n  after"),
        ("| a | n |\n|---|--:|\n| `x\\|y` | 100 |\n| z | 1 |", "  a       n\n  ───   ───\n  x|y   100\n  z       1"),
        ("a\r\n\r\n\r\nb", "  a\n\n  b"),
    ],
)
def test_what_is_shown(source, shown):
    assert bare(source) == shown


def test_a_paragraph_drawn_in_pieces_wraps_as_one():
    words = [f"word{n}" for n in range(3000)]
    rows = bare("- " + " ".join(f"**{it} x**" for it in words)).split("\n")
    assert " ".join(rows).split() == ["•", *(part for word in words for part in (word, "x"))]
    assert all(45 < cell_len(row) < 60 and row.startswith("    ") for row in rows[1:-1])


def test_a_wide_table_fits_and_loses_no_word():
    rows = bare("| id | text |\n|-|-|\n" + f"| 1 | {'many words ' * 20} |\n" * 40).split("\n")
    assert max(map(cell_len, rows)) < 60 and " ".join(rows).count("words") == 800


def test_a_string_of_several_lines_is_highlighted_as_one():
    assert drawn('```python\nx = """\nimport os\n"""\n```')[2].strip() == "\x1b[32mimport os\x1b[0m"


@pytest.mark.parametrize(
    ("opening", "unit"),
    [("", "word "), ("", "x"), ("```py\n", "x = 1\n"), ('```py\n"""', "a\n"), ("```\n", "x"), ("", "|a|\n")],
)
def test_what_is_redrawn_stays_small_however_long_the_block(opening, unit):
    stream = MarkdownStream(Painter(60))
    printed = list(stream.feed(opening + unit * (12_000 // len(unit) if "\n" not in unit else 500)))
    with mock.patch.object(Painter, "row", autospec=True, side_effect=Painter.row) as row:
        assert printed and len("".join(stream.preview())) < 5000 and row.call_count < 50


@given(*[st.lists(st.sampled_from(["a", "b", "-- x", "++ y", "@@ -1 +1 @@", ""]), max_size=30)] * 2)
def test_diff_lines_carry_their_numbers_in_the_files(old, new):
    lines = diffs.parse("\n".join(difflib.unified_diff(old, new, "a/f", "b/f", lineterm="")))
    assert [line.text for line in lines if line.sign == "file"] == ["f"] * (old != new)
    assert all((old if it.sign == "-" else new)[it.number - 1] == it.text for it in lines if it.number)
    assert sum(it.sign == "+" for it in lines) - sum(it.sign == "-" for it in lines) == len(new) - len(old)


def test_a_small_cost_is_not_shown_as_nothing():
    assert [*map(short_cost, (None, 0, 0.0004, 0.016, 1.5))] == ["cost unknown", "$0.00", "<$0.001", "$0.016", "$1.50"]


def test_names_beat_folders_and_words_beat_scattered_letters():
    ranked = ["deep/er/Cart", "x/cart.py", "test_cart.py", "cart/a.py", "chart.py", "c/a/r/t.py"]
    assert anyio.run(best_matches, sorted([*ranked, "trace.py"], key=len), "cart", 10) == ranked
    assert anyio.run(best_matches, ["a[^]-\\.b", "ab"], "[^]-\\", 10) == ["a[^]-\\.b"]
