from hypothesis import given
from hypothesis import strategies as st

from dropstone import AssistantMessage, Notice, Record, ToolCall, ToolResult, Usage, decode_entry, encode_entry
from dropstone.history import History

JSON = st.recursive(
    st.none() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["type", "usage", "calls", "x"]), inner),
    max_leaves=8,
)
REPLY = AssistantMessage(calls=[ToolCall(name, "read", "{}") for name in "abcd"])


def replay(*entries):
    history = History()
    for entry in entries:
        history.apply(entry)
    return history


@given(st.text(st.characters()), JSON)
def test_entries_survive_encoding_on_one_line(text, value):
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")  # JSON pairs up surrogates.
    for entry in (Record(text, value), AssistantMessage(text, opaque={"x": value}), ToolResult(text)):
        assert len(encode_entry(entry).splitlines()) == 1
        assert decode_entry(encode_entry(entry)) == entry


@given(st.permutations([*(ToolResult("", call_id=name) for name in "abcdaz"), Notice("meanwhile")]))
def test_results_follow_their_reply_in_its_order(arrivals):
    history = replay(REPLY, *arrivals)
    assert history.messages == [REPLY, *(ToolResult("", call_id=name) for name in "abcd"), Notice("meanwhile")]
    assert not history.unanswered


def test_a_gap_in_the_log_leaves_no_call_unanswered():
    history = replay(REPLY, ToolResult("", call_id="b"), AssistantMessage("next"))
    assert [result.call_id for result in history.messages[1:-1]] == list("abcd")


def test_one_unknown_price_makes_the_total_unknown():
    history = replay(AssistantMessage(usage=Usage(1, 2, cost=0.5)), Usage(10, 20, cost=0.25))
    assert history.usage == Usage(11, 22, cost=0.75)
    history.apply(Usage(1))
    assert history.usage == Usage(12, 22, cost=None)
