import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dropstone_plugins.safety.permissions.syntax import parse
from dropstone_plugins.safety.permissions.words import Unclear
from tests.safety.against_bash import ATOMS, BASH, commands_of, missed, random_line


@pytest.mark.skipif(not BASH, reason="needs bash")
@settings(max_examples=200)
@given(st.randoms(use_true_random=True).map(random_line))
def test_bash_runs_and_writes_nothing_that_the_parser_missed(line):
    assert not missed(line)


@given(st.lists(st.sampled_from(ATOMS) | st.characters()).map("".join))
def test_any_text_is_parsed_or_called_unclear(line):
    try:
        parse(line, script := [])
    except Unclear as error:
        assert str(error)
    assert all(command.words or command.redirects or not command.runs for command in commands_of(script))


@given(st.lists(st.text(st.characters(exclude_characters="\0")), max_size=5))
def test_quoted_words_come_back_as_they_were(words):
    parse(shlex.join(["p", *words]), script := [])
    assert [(word.text, word.literal) for word in script[0].words[1:]] == [(word, True) for word in words]
