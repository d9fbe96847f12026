import json
import os
from contextlib import suppress

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from dropstone_plugins.common.front_matter import Document, DocumentError, read_document


def document(header):
    return Document(f"---\n{header}\n---\nBody.\n")


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("Use for: releases", "Use for: releases"),
        ("[beta] Ship it", "[beta] Ship it"),
        ("[file] [line]", "[file] [line]"),
        ("{a: b}", "{a: b}"),
        ("*Always* use `this` @once", "*Always* use `this` @once"),
        ("Fixes #12 in C# code", "Fixes #12 in C# code"),
        ("Ship it  # a comment", "Ship it"),
        ('"Quoted: # text"  # a comment', "Quoted: # text"),
        ('"Ship" or "release"', '"Ship" or "release"'),
        ("'It''s here'", "It's here"),
        ('"\\ud83d\\ude80 \\ud83d"', "🚀 \ufffd"),
        (">-\n  Folded: text\n\n  # and more", "Folded: text # and more"),
        ("|\n\tIndented with a tab", "Indented with a tab"),
        ("|\nNot indented", "Not indented"),
        ("First line\n  When: second line", "First line When: second line"),
        ("See\nhttps://example.com", "See https://example.com"),
        ("\n  On the next line", "On the next line"),
        ("no", "no"),
        ("1.10", "1.10"),
        ("!!python/object/apply:os.getpid []", "!!python/object/apply:os.getpid []"),
    ],
)
def test_text_as_people_write_it(written, meant):
    read = document(f"description: {written}\nname: after")
    assert (read.text("description"), read.text("name"), read.body) == (meant, "after", "Body.")


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf---\r\nname: caf\xc3\xa9\r\n---\r\nOne\r\n---\r\nTwo",
        b"\n\n--- \n# a comment\nName : caf\xc3\xa9  \n\n---\t\n\nOne\n---\nTwo\n\n",
        b"---\r  name:caf\xc3\xa9\r---\rOne\r---\rTwo\r",
    ],
)
def test_files_as_people_save_them(tmp_path, saved):
    (tmp_path / "a.md").write_bytes(saved)
    read = read_document(tmp_path / "a.md")
    assert (read.text("name"), read.body) == ("café", "One\n---\nTwo")


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (b"---\nname: a\n", "never ends"),
        (b"caf\xe9", "not UTF-8"),
        ("---\n".encode("utf-16-le"), "NUL"),
        (b"x" * 2_000_000, "1 MiB"),
        (b"---\n" + b"a: b\n" * 20_000 + b"---\n", "64 KiB"),
    ],
    ids=range(5),
)
def test_bad_files_name_the_cause(tmp_path, saved, cause):
    (tmp_path / "a.md").write_bytes(saved)
    with pytest.raises(DocumentError, match=cause):
        read_document(tmp_path / "a.md")


def test_a_pipe_is_not_opened(tmp_path):
    os.mkfifo(tmp_path / "a.md")
    with pytest.raises(DocumentError, match="not a regular file"):
        read_document(tmp_path / "a.md")


@pytest.mark.parametrize(
    "header",
    ["key:\n  *: ask", "key: [a", "key: a\nkey: b", "key:\n  a: deny\n  a: allow", "key: " + "[" * 5000],
    ids=range(5),
)
def test_a_doubtful_structure_is_an_error(header):
    with pytest.raises(DocumentError, match='"key"'):
        document(header).value("key")


def test_a_bad_field_spoils_no_other():
    read = document("description: a: [b\nmetadata:\n  *: {\npermission: # rules\n\tedit: deny\nmax-turns: 3")
    assert (read.value("permission"), read.text("maxTurns")) == ({"edit": "deny"}, "3")


words = st.text(st.characters(categories=("L", "N", "P", "S")), min_size=1, max_size=8)
sentences = st.lists(words, min_size=1, max_size=30).map(" ".join)
structures = st.recursive(words, lambda it: st.lists(it, max_size=3) | st.dictionaries(words, it, max_size=3))


@given(sentences, st.sampled_from(["'", '"', "|", ">"]))
def test_quoted_text_agrees_with_yaml(text, style):
    header = yaml.dump({"description": text}, default_style=style, allow_unicode=True, width=30)
    assert document(header).text("description") == text
    assert document(f"description: {json.dumps(text)}").text("description") == text


@given(st.lists(structures, max_size=3) | st.dictionaries(words, structures, max_size=3), st.booleans())
def test_structures_agree_with_yaml(value, flow):
    nested = yaml.dump(value, default_flow_style=flow, width=30).replace("\n", "\n  ")
    assert document(f"key:\n  {nested}\nother: x: y").value("key") == value


@given(sentences.filter(lambda text: "#" not in text.split() and text[0] not in "'\"|>"))
def test_unquoted_text_is_kept_whole(text):
    assert document(f"description: {text}").text("description") == text


@given(st.text("ab:- \n\t#[]{}'\"|>*&!\\", max_size=60))
def test_any_header_gives_a_value_or_a_clear_error(header):
    with suppress(DocumentError):
        read = document(f"a:{header}")
        assert "\n" not in read.text("a")
        assert isinstance(read.value("a"), str | list | dict)
