"""From a call's arguments to a command line. A value is only ever a word, or part of one."""

import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

from dropstone import Json, ToolError
from dropstone_plugins.bridges.custom_tools.settings import CommandSettings


def parameters_schema(settings: CommandSettings) -> Json:
    declared = settings.parameters.items()
    return {
        "type": "object",
        "properties": {name: _without_flag(schema) for name, schema in declared},
        "required": [name for name, it in declared if "default" not in it and it.get("required") is not False],
        "additionalProperties": False,
    }


def command_line(settings: CommandSettings, arguments: Json) -> list[str]:
    """Raises `ToolError` unless the arguments are as declared."""
    schema = parameters_schema(settings)
    given = {name: it for name, it in arguments.items() if it is not None or name in schema["required"]}
    _check(schema, given)
    values = {name: given.get(name, it.get("default")) for name, it in settings.parameters.items()}
    words = [word for template in settings.command for word in _fill(template, values)]
    if any("\0" in word for word in words):
        raise ToolError("Invalid arguments. A command line cannot hold a NUL character.")
    return words


def _without_flag(schema: Json) -> Json:
    return {key: it for key, it in schema.items() if key != "required" or not isinstance(it, bool)}


def _check(schema: Json, arguments: Json) -> None:
    from jsonschema import Draft202012Validator, SchemaError
    from referencing import Registry

    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        place = ".".join(map(str, list(error.path)[1:]))
        raise ToolError(f"The user must fix this tool's parameters in custom_tools. {place}: {error.message}") from None
    # With a registry of its own, the validator never fetches a reference.
    errors = Draft202012Validator(schema, registry=Registry()).iter_errors(arguments)
    if problems := ["".join(f"{part}: " for part in it.path) + it.message[:300] for it in errors]:
        raise ToolError(f"Invalid arguments. {'; '.join(problems)}")


def _fill(template: str, values: Json) -> Iterator[str]:
    """A word that names an absent value is left out, and one that names a list is repeated for each member."""
    placeholder = re.compile(r"\{([^{}]+)\}")
    used = {name: values[name] for name in placeholder.findall(template) if name in values}
    members = [[] if it is None else it if isinstance(it, list) else [it] for it in used.values()]
    for combination in product(*members):
        texts = {f"{{{name}}}": _text(value) for name, value in zip(used, combination, strict=True)}
        yield placeholder.sub(partial(_replacement, texts), template)


def _replacement(texts: dict[str, str], match: re.Match[str]) -> str:
    return texts.get(match[0], match[0])


def _text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():  # JSON Schema counts 3.0 as an integer; programs do not.
        return str(int(value))
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
