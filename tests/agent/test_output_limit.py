import re

from hypothesis import given
from hypothesis import strategies as st

from dropstone.testing import Call
from dropstone_plugins.agent.shared.excerpts import excerpt


def saved_file(text):
    return re.search(r"Read or grep (\S+)", text)[1]


def test_long_output_keeps_both_ends_and_the_model_can_read_the_rest(project):
    output = project.run(Call("bash", command="seq 50000")).outputs[0]
    assert output.startswith("1\n2\n") and "\n50000" in output and output.count("\n") <= 2000
    again = project.run(Call("read", filePath=saved_file(output), offset=25000, limit=1), resume=True, auto=False)
    assert not again.results[0].error and "25000" in again.outputs[0]


def test_the_saved_file_is_redacted_too(project):
    redactor = (
        "@hookimpl(trylast=True)\ndef tool_execute_after(output): output.output = output.output.replace('25000', 'x')"
    )
    project.add_plugin("redactor", redactor)
    with open(saved_file(project.run(Call("bash", command="seq 50000")).outputs[0])) as saved:
        assert "\n24999\nx\n25001\n" in saved.read()


def test_a_small_window_gets_less(project):
    project.limit["context"] = 8000
    assert 1000 < len(project.run(Call("bash", command="seq 50000")).outputs[0]) <= 3500


@given(st.lists(st.sampled_from(["\n", "a", "漢", "x" * 300]), max_size=300), st.integers(80, 900), st.integers(4, 40))
def test_an_excerpt_is_within_both_limits_and_invents_nothing(pieces, max_bytes, max_lines):
    text = "".join(pieces)
    short = excerpt(text, max_bytes, max_lines)
    assert len(short.encode()) <= max_bytes and len(short.splitlines()) <= max_lines
    if short != text:
        head, tail = re.split(r"\n\[[\d,]+ bytes left out\.\]\n", short)
        assert text.startswith(head) and text.rstrip("\n").endswith(tail.rstrip("\n"))


def test_a_fork_can_read_what_its_original_saved_and_another_session_cannot(project):
    output = project.run(Call("bash", command="seq 50000")).outputs[0]
    read = Call("read", filePath=saved_file(output), offset=25000, limit=1)
    assert "25000" in project.run(read, resume=True, fork=True, auto=False).outputs[0]
    assert project.run(read, auto=False).results[0].error
