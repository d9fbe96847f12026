"""Any JSON that a server gives as a tool's schema is repaired into a valid one; any prompt arguments are split."""

import sys

import atheris
from jsonschema import Draft202012Validator

with atheris.instrument_imports(include=["dropstone_plugins.bridges"]):
    from dropstone_plugins.bridges.mcp.names import with_legal_arguments
    from dropstone_plugins.bridges.mcp.prompts import parse_arguments
    from dropstone_plugins.bridges.shared.schemas import BOUNDS, COUNTS, TYPES, repair_schema

KEYS = "type properties required items prefixItems anyOf oneOf allOf $ref $defs enum const additionalProperties a a[b]"
WORDS = [*KEYS.split(), *BOUNDS, *COUNTS, "description", "pattern", "default", "patternProperties"]
LEAVES = [*TYPES, "a", "a[b]", "#", "#/$defs/a", "#/anyOf/0", "#/properties", None, True, False, -1, 0, 1.5]


def value(source, depth=0):
    kind, size = source.ConsumeIntInRange(0, 3) if depth < 30 else 0, source.ConsumeIntInRange(0, 4)
    if kind == 1:
        return [value(source, depth + 1) for _ in range(size)]
    if kind > 1:
        return {source.PickValueInList(WORDS): value(source, depth + 1) for _ in range(size)}
    return source.PickValueInList(LEAVES)


def check(data):
    schema, _ = with_legal_arguments(repair_schema(value(atheris.FuzzedDataProvider(data))))
    Draft202012Validator.check_schema(schema)
    assert set(schema.get("required", ())) <= schema["properties"].keys()
    assert all(isinstance(it, str) for it in parse_arguments(data.decode(errors="replace"), ["a", "b"]).values())


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
