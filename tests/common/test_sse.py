import pytest
from hypothesis import given
from hypothesis import strategies as st

from dropstone_plugins.common import sse
from dropstone_plugins.common.sse import SseReader


def read(*chunks):
    reader = SseReader()
    return [event for chunk in chunks for event in reader.feed(chunk)] + reader.close()


@pytest.mark.parametrize(
    ("stream", "events"),
    [
        (b"data: a\n\ndata:b\r\n\r\ndata: c\r\rdata: d", ["a", "b", "c", "d"]),
        (b"\xef\xbb\xbfdata: a\ndata\ndata:  b\n\n", ["a\n\n b"]),
        (b": ping\n\nevent: x\nid: 1\nretry: 5\n\ndata:\n\n", []),
        ("data: a\u2028b\x85c\x0bd\x1ce\n\n".encode(), ["a\u2028b\x85c\x0bd\x1ce"]),
        (b"data: \xff\n\n", ["\ufffd"]),
    ],
)
def test_streams(stream, events):
    assert read(stream) == events
    assert read(*(bytes([byte]) for byte in stream)) == events


@given(
    st.lists(st.text(st.characters(exclude_characters="\r", codec="utf-8"), min_size=1)),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.integers(1, 20),
)
def test_events_survive_any_cut(events, newline, size):
    lines = [line for event in events for line in (*(f"data: {it}" for it in event.split("\n")), "")]
    stream = "".join(line + newline for line in lines).encode()
    assert read(*(stream[start : start + size] for start in range(0, len(stream), size))) == events


def test_an_endless_event_is_refused(monkeypatch):
    monkeypatch.setattr(sse, "EVENT_LIMIT", 100)
    with pytest.raises(ValueError, match="larger than"):
        read(*[b"data: x\n"] * 100)
