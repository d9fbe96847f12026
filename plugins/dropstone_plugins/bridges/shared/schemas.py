"""Make a JSON Schema that someone else wrote acceptable to every provider.

One schema that a provider rejects fails the whole request. A repair keeps all that the original means to accept.
"""

import json
from functools import reduce
from typing import Any
from urllib.parse import unquote

from dropstone import Json

TYPES = ("string", "number", "integer", "boolean", "array", "object", "null")
BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
COUNTS = ("minLength", "maxLength", "minItems", "maxItems")
OWN_KEYWORDS = {  # Gemini refuses them on any other type.
    "object": ("properties", "required", "additionalProperties"),
    "array": ("items", "minItems", "maxItems"),
    "string": ("enum", "minLength", "maxLength"),
}
DEPTH_LIMIT = 20
REFERENCE_LIMIT = 200  # Copying references in can double a schema's size at each level.


def repair_schema(schema: object) -> Json:
    """A tool's parameters as one object, with no references and only keywords that are widely understood."""
    root = _Repair(schema).node(schema, (), 0)
    if choices := root.pop("anyOf", None):
        root = _both(root, _either(choices))
    kept: Json = {key: root[key] for key in ("description", "required", "additionalProperties") if key in root}
    return _singly_typed({"type": "object", "properties": root.get("properties", {}), **kept})


class _Repair:
    def __init__(self, document: object) -> None:
        self._document, self._references = document, 0

    def node(self, schema: object, inside: tuple[str, ...], depth: int) -> Json:
        return _completed(self._merged(schema, inside, depth))

    def _merged(self, schema: object, inside: tuple[str, ...], depth: int) -> Json:
        if not isinstance(schema, dict):
            return {}
        if depth > DEPTH_LIMIT:
            return _plain_keywords(schema)
        parts = [_plain_keywords(schema) | self._children(schema, inside, depth + 1)]
        parts += [self._merged(part, inside, depth + 1) for part in _listed(schema.get("allOf"))]
        if isinstance(reference := schema.get("$ref"), str):
            parts.append(self._follow(reference, inside, depth + 1))
        return reduce(_both, parts)

    def _children(self, schema: Json, inside: tuple[str, ...], depth: int) -> Json:
        found: Json = {}
        if isinstance(properties := schema.get("properties"), dict):
            found["properties"] = {name: self.node(it, inside, depth) for name, it in properties.items()}
        if "patternProperties" not in schema and isinstance(others := schema.get("additionalProperties"), bool | dict):
            found["additionalProperties"] = others if isinstance(others, bool) else self.node(others, inside, depth)
        if items := _listed(schema.get("prefixItems")) + _listed(schema.get("items")):
            found["items"] = self.node(items[0] if len(items) == 1 else {"anyOf": items}, inside, depth)
        if choices := _listed(schema.get("anyOf")) or _listed(schema.get("oneOf")):
            found["anyOf"] = [self.node(it, inside, depth) for it in choices]
        return found

    def _follow(self, reference: str, inside: tuple[str, ...], depth: int) -> Json:
        target = _resolve(self._document, reference)
        self._references += 1
        if reference in inside or self._references > REFERENCE_LIMIT:
            return _plain_keywords(target)
        return self._merged(target, (*inside, reference), depth)


def _resolve(document: Any, reference: str) -> Json:
    """What a local reference points to. Any other is never fetched, and allows anything."""
    start, *steps = unquote(reference).split("/")
    for step in steps:
        members = {str(at): it for at, it in enumerate(document)} if isinstance(document, list) else document
        document = members.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(members, dict) else None
    return document if start == "#" and isinstance(document, dict) else {}


def _plain_keywords(schema: Json) -> Json:
    """The keywords that hold no schema, where their values make sense."""
    found: Json = {}
    if types := [it for it in TYPES if it == schema.get("type") or it in _listed(schema.get("type"), str)]:
        found["type"] = types[0] if len(types) == 1 else types
    if description := _description(schema):
        found["description"] = description
    if values := [schema["const"]] if "const" in schema else schema.get("enum"):
        found |= {"enum": values} if isinstance(values, list) else {}
    if required := _listed(schema.get("required"), str):
        found["required"] = list(dict.fromkeys(required))
    if schema.get("default") is not None:
        found["default"] = schema["default"]
    found |= {key: schema[key] for key in BOUNDS if type(schema.get(key)) in (int, float)}
    return found | {key: schema[key] for key in COUNTS if type(schema.get(key)) is int and schema[key] >= 0}


def _description(schema: Json) -> str:
    # Providers disagree on formats and on the dialect of patterns, but every model can read them.
    notes = [f"({key}: {schema[key]})" for key in ("format", "pattern") if isinstance(schema.get(key), str)]
    text = schema.get("description")
    return " ".join([text, *notes] if text and isinstance(text, str) else notes)


def _completed(schema: Json) -> Json:
    """With the keywords that providers insist on for arrays and objects."""
    types = schema.get("type", ())
    if "array" in types:
        schema.setdefault("items", {})
    if "object" in types and "properties" not in schema:
        schema = {"additionalProperties": True} | schema | {"properties": {}}
    if missing := [name for name in schema.get("required", ()) if name not in schema.get("properties", ())]:
        schema["properties"] = schema.get("properties", {}) | {name: {} for name in missing}
    return schema


def _singly_typed(schema: Json) -> Json:
    """As Gemini wants it: one type at each level, with only that type's keywords."""
    schema = _with_text_enum(schema)
    if "properties" in schema:
        schema["properties"] = {name: _singly_typed(it) for name, it in schema["properties"].items()}
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            schema[key] = _singly_typed(schema[key])
    if "anyOf" in schema:
        return schema | {"anyOf": [*map(_singly_typed, schema["anyOf"])]}
    implied = [kind for kind, keywords in OWN_KEYWORDS.items() if keywords[0] in schema]
    kinds = [schema["type"]] if isinstance(schema.get("type"), str) else schema.get("type", implied)
    notes = {key: schema.pop(key) for key in ("description", "default") if key in schema}
    choices = [_completed(_of_type(schema, kind)) for kind in kinds]
    return (_any_of(choices) if choices else schema) | notes


def _with_text_enum(schema: Json) -> Json:
    """Gemini takes only words as choices, so others become a note."""
    if all(isinstance(it, str) and it for it in schema.get("enum", ())):
        return dict(schema)
    note = f"(one of: {json.dumps(schema['enum'], ensure_ascii=False)})"
    rest = {key: it for key, it in schema.items() if key != "enum"}
    return rest | {"description": f"{schema.get('description', '')} {note}".strip()}


def _of_type(schema: Json, kind: str) -> Json:
    own = BOUNDS if kind in ("number", "integer") else OWN_KEYWORDS.get(kind, ())
    return {"type": kind} | {key: it for key, it in schema.items() if key in own}


def _both(first: Json, second: Json) -> Json:
    merged = second | first
    if "properties" in first and "properties" in second:
        ours, theirs = first["properties"], second["properties"]
        merged["properties"] = ours | {name: _both(ours.get(name, {}), it) for name, it in theirs.items()}
    if "required" in merged:
        merged["required"] = list(dict.fromkeys(first.get("required", []) + second.get("required", [])))
    return merged


def _either(choices: list[Json]) -> Json:
    """One object that takes what any of the choices takes."""
    choices = [_both(it, _either(it["anyOf"])) if "anyOf" in it else it for it in choices]
    variants: dict[str, dict[str, Json]] = {}
    for choice in choices:
        for name, schema in choice.get("properties", {}).items():
            variants.setdefault(name, {})[repr(schema)] = schema
    properties = {name: _any_of([*kinds.values()]) for name, kinds in variants.items()}
    required = [it for it in choices[0].get("required", ()) if all(it in each.get("required", ()) for each in choices)]
    return {"properties": properties} | ({"required": required} if required else {})


def _any_of(schemas: list[Json]) -> Json:
    return schemas[0] if len(schemas) == 1 else {"anyOf": schemas}


def _listed(value: object, kind: Any = dict | bool) -> list[Any]:
    """The members of a list that are of that kind. A schema on its own counts as a list of one."""
    members = value if isinstance(value, list) else [value] if isinstance(value, dict) else []
    return [it for it in members if isinstance(it, kind)]
