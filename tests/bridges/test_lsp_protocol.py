import pytest
from hypothesis import given
from hypothesis import strategies as st

from dropstone_plugins.bridges.lsp.framing import Frames, frame
from dropstone_plugins.bridges.lsp.text import from_position, to_position


@given(st.lists(st.fixed_dictionaries({"text": st.text("aé😀\r\n\\")}), max_size=4), st.integers(1, 50))
def test_messages_survive_being_cut_anywhere(messages, size):
    stream, frames = b"".join(map(frame, messages)), Frames()
    got = [message for start in range(0, len(stream), size) for message in frames.feed(stream[start : start + size])]
    assert got == [{"jsonrpc": "2.0", **message} for message in messages]


@pytest.mark.parametrize(
    "stream",
    [
        b"x" * 70_000,
        b"Content-Length: -1\r\n\r\n",
        b"Content-Length: 999999999999\r\n\r\n",
        b"Content-Length: 2\r\n\r\n[]",
        b"Content-Length: 0\r\n\r\n",
        b"Content-Length: 200000\r\n\r\n" + b"[" * 200_000,
    ],
    ids=range(6),
)
def test_anything_else_is_refused(stream):
    with pytest.raises(ValueError):
        Frames().feed(stream)


@given(st.text("aé😀\t\u0301漢"), st.data())
def test_positions_make_the_round_trip(line, data):
    character = data.draw(st.integers(1, len(line) + 1))
    position = to_position([line], 1, character)
    assert position["character"] == character - 1 + line[: character - 1].count("😀")
    assert from_position([line], position)[:2] == (1, character)
