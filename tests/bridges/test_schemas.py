import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from dropstone_plugins.bridges.mcp.names import unique_name
from dropstone_plugins.bridges.mcp.prompts import parse_arguments
from dropstone_plugins.bridges.shared.schemas import TYPES, repair_schema

TEXT, NUMBER = {"type": "string"}, {"type": "number"}
KEYWORDS = "type properties required items prefixItems anyOf oneOf allOf $ref $defs enum const additionalProperties"
WORDS = st.sampled_from(
    [*KEYWORDS.split(), *TYPES, "minimum", "minItems", "pattern", "a", "#", "#/$defs/a", "#/anyOf/0"]
)
ANYTHING = st.recursive(
    WORDS | st.none() | st.booleans() | st.integers(-1, 2),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=6),
    max_leaves=30,
)


def record(**properties):
    return {"type": "object", "properties": properties}


@pytest.mark.parametrize(
    ("given_schema", "expected"),
    [
        ({"type": "array"}, {"type": "array", "items": {}}),
        ({"type": "object"}, record() | {"additionalProperties": True}),
        ({"type": "array", "items": [TEXT, NUMBER]}, {"type": "array", "items": {"anyOf": [TEXT, NUMBER]}}),
        ({"oneOf": [TEXT, NUMBER]}, {"anyOf": [TEXT, NUMBER]}),
        ({"const": "a"}, TEXT | {"enum": ["a"]}),
        (NUMBER | {"enum": [1, 2]}, NUMBER | {"description": "(one of: [1, 2])"}),
        (TEXT | {"enum": ["a", ""], "description": "Mode"}, TEXT | {"description": 'Mode (one of: ["a", ""])'}),
        ({"properties": {"a": TEXT}}, record(a=TEXT)),
        (TEXT | {"properties": {"a": TEXT}, "required": ["a"], "items": TEXT}, TEXT),
        (
            {"type": ["array", "null"], "items": TEXT, "description": "Tags"},
            {"anyOf": [{"type": "array", "items": TEXT}, {"type": "null"}], "description": "Tags"},
        ),
        ({"type": "any", "required": True, "x-note": 1}, {}),
        (NUMBER | {"minimum": 0, "exclusiveMinimum": True}, NUMBER | {"minimum": 0}),
        (TEXT | {"description": "Id", "pattern": r"\p{L}"}, TEXT | {"description": r"Id (pattern: \p{L})"}),
        ({"$ref": "#/$defs/a~1b", "description": "Own"}, TEXT | {"description": "Own"}),
        ({"$ref": "other.json"}, {}),
        (True, {}),
    ],
)
def test_repairs_of_one_parameter(given_schema, expected):
    assert repair_schema(record(x=given_schema) | {"$defs": {"a/b": TEXT}}) == record(x=expected)


def test_a_sound_schema_is_unchanged():
    schema = record(type=TEXT | {"enum": ["a"]}, required=record(n=NUMBER | {"default": 0})) | {"required": ["type"]}
    assert repair_schema(schema) == schema


def test_choices_at_the_root_become_one_object():
    first = record(kind={"const": "a"}, x=TEXT) | {"required": ["kind", "x"]}
    second = record(kind={"const": "b"}, y=NUMBER) | {"required": ["kind"]}
    merged = record(kind={"anyOf": [TEXT | {"enum": ["a"]}, TEXT | {"enum": ["b"]}]}, x=TEXT, y=NUMBER)
    assert repair_schema({"oneOf": [first, second]}) == merged | {"required": ["kind"]}
    assert repair_schema({"allOf": [record(x=TEXT), record(y=NUMBER)]}) == record(x=TEXT, y=NUMBER)


def test_references_that_loop_or_multiply_stay_small():
    tree = repair_schema(record(name=TEXT, parent={"$ref": "#"}))
    assert tree["properties"]["parent"]["properties"]["parent"] == record() | {"additionalProperties": True}
    levels = {str(n): record(**{side: {"$ref": f"#/$defs/{n + 1}"} for side in "abc"}) for n in range(40)}
    assert len(json.dumps(repair_schema({"$ref": "#/$defs/0", "$defs": levels}))) < 50_000


@given(ANYTHING)
def test_anything_is_repaired_into_a_valid_object_schema(schema):
    for repaired in (repair_schema(schema), repair_schema(record(x=schema))):
        Draft202012Validator.check_schema(repaired)
        assert repaired["type"] == "object" and set(repaired.get("required", ())) <= repaired["properties"].keys()


@given(st.lists(st.text(max_size=80) | st.sampled_from(["a.b", "a_b", "x" * 70])))
def test_names_are_always_legal_and_unique(wanted):
    taken = set()
    for text in wanted:
        taken.add(unique_name(text, taken))
    assert len(taken) == len(wanted) and all(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]{0,63}", it) for it in taken)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("", {}),
        ("one two and three", {"a": "one", "b": "two and three"}),
        ('b="x y" first of all', {"a": "first of all", "b": "x y"}),
        ('"" n=1 isn\'t "closed', {"a": "", "b": "n=1 isn't \"closed"}),
    ],
)
def test_prompt_arguments(typed, expected):
    assert parse_arguments(typed, ["a", "b"]) == expected
