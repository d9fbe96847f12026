"""Check settings and tool arguments with pydantic, which only this module of the kernel imports."""

import inspect
import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any, NotRequired, get_type_hints

from pydantic import Field, TypeAdapter, ValidationError
from typing_extensions import TypedDict

from dropstone.config import Layer, Setting
from dropstone.errors import ConfigError, ToolError
from dropstone.messages import Json


def check_setting(setting: Setting[Any], value: Any, layers: list[Layer], warnings: list[str]) -> Any:
    adapter, text = TypeAdapter(setting.kind), json.dumps(value)
    try:
        return adapter.validate_json(text, strict=True, extra="forbid")
    except ValidationError as error:
        unknown = [it for it in error.errors() if it["type"] in ("extra_forbidden", "unexpected_keyword_argument")]
    try:
        checked = adapter.validate_json(text, strict=True, extra="ignore")
    except ValidationError as error:
        located = [(*_locate([setting.name, *it["loc"]], layers), it) for it in error.errors()]
        path, keys, problem = max(located, key=lambda it: len(it[1]))
        missing = f" ({problem['loc'][-1]})" if problem["type"].startswith("missing") else ""
        raise ConfigError(f"{path}: {'.'.join(keys)}: {problem['msg']}{missing}") from error
    schema = adapter.json_schema()
    known = [key for part in (schema, *schema.get("$defs", {}).values()) for key in part.get("properties", ())]
    warnings += [unknown_key(*_locate([setting.name, *it["loc"]], layers), known) for it in unknown]
    return checked


def unknown_key(path: Path, keys: list[str], known: Iterable[str]) -> str:
    from difflib import get_close_matches

    hint = "".join(f' Did you mean "{near}"?' for near in get_close_matches(keys[-1], list(known), 1))
    return f'{path}: unknown key "{".".join(keys)}".{hint}'


def _locate(location: Sequence[str | int], layers: list[Layer]) -> tuple[Path, list[str]]:
    """The latest file that holds the most of a location, and the keys that lead there."""

    def follow(value: Any) -> list[str]:
        keys = []
        for key in location:  # Some are not keys but the names of a union's members.
            if key in (value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()):
                keys.append(str(key))
                value = value[key]
        return keys

    return max(((layer.path, follow(layer.data)) for layer in reversed(layers)), key=lambda it: len(it[1]))


class Signature:
    """A function's parameters as a tool's arguments. The one of type `injected` is not the model's to give."""

    def __init__(self, function: Callable[..., Any], injected: type) -> None:
        hints = get_type_hints(function, include_extras=True)
        declared = inspect.signature(function).parameters.values()
        parameters = {it.name: it for it in declared if it.kind not in (it.VAR_POSITIONAL, it.VAR_KEYWORD)}
        self.injected = [name for name in parameters if hints.get(name) is injected]
        self._optional = {name for name, it in parameters.items() if it.default is not it.empty}
        kinds = {name: _described(hints.get(name, Any)) for name in parameters if name not in self.injected}
        fields = {name: NotRequired[kind] if name in self._optional else kind for name, kind in kinds.items()}
        self._adapter: TypeAdapter[Json] = TypeAdapter(TypedDict("Arguments", fields))  # type: ignore[operator]

    def schema(self) -> Json:
        schema = self._adapter.json_schema()
        return _plain(schema, schema.get("$defs", {}))

    def validate(self, args: Json) -> Json:
        given = {name: value for name, value in args.items() if value is not None or name not in self._optional}
        try:
            return self._adapter.validate_python(given, extra="forbid")
        except ValidationError as error:
            problems = "; ".join(f"{'.'.join(map(str, it['loc']))}: {it['msg']}" for it in error.errors())
            raise ToolError(f"Invalid arguments. {problems}") from error


def _described(kind: Any) -> Any:
    texts = [note for note in getattr(kind, "__metadata__", ()) if isinstance(note, str)]
    return Annotated[kind, Field(description=texts[0])] if texts else kind


def _plain(schema: Json, definitions: Json) -> Json:
    """The form that every provider takes: no references, titles or nullable unions."""
    schema = {key: value for key, value in schema.items() if key not in ("title", "$defs")}
    if reference := schema.pop("$ref", "").rpartition("/")[2]:
        others = {name: it for name, it in definitions.items() if name != reference}  # Ends a recursive type.
        return _plain(definitions.get(reference, {"type": "object"}) | schema, others)
    if choices := [_plain(it, definitions) for it in schema.pop("anyOf", ()) if it != {"type": "null"}]:
        schema |= choices[0] if len(choices) == 1 else {"anyOf": choices}
    if "properties" in schema:
        schema["properties"] = {name: _plain(it, definitions) for name, it in schema["properties"].items()}
    nested = ("items", "additionalProperties")
    return schema | {key: _plain(schema[key], definitions) for key in nested if isinstance(schema.get(key), dict)}
