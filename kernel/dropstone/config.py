"""Layered settings: finding, reading and merging the files."""

import os
import re
from collections.abc import Iterable
from functools import reduce
from pathlib import Path
from typing import Any, Generic, Literal, NamedTuple, TypeVar

import pyjson5

from dropstone.errors import ConfigError
from dropstone.messages import Json

T = TypeVar("T")
Scope = Literal["user", "project", "organisation"]
FILE_NAMES = ("dropstone.json", "dropstone.jsonc")
SIZE_LIMIT = 10 * 1024 * 1024


class Setting(Generic[T]):
    """A top-level key. `kind` is any type that pydantic can check; a plain dataclass keeps start-up fast."""

    def __init__(self, name: str, kind: Any, default: T, description: str) -> None:
        self.name, self.kind, self.default, self.description = name, kind, default, description


class Layer(NamedTuple):
    """One file. An untrusted one is neither expanded nor merged."""

    path: Path
    scope: Scope
    data: Json
    trusted: bool = True


class Config:
    """`config[SETTING]` is the checked value of a key, merged over the trusted layers."""

    def __init__(self, layers: list[Layer], warnings: list[str]) -> None:
        self.layers, self.warnings = layers, warnings
        self.merged: Json = reduce(_merge, (layer.data for layer in layers if layer.trusted), {})
        self._checked: dict[Setting[Any], Any] = {}

    def __getitem__(self, setting: Setting[T]) -> T:
        if setting.name not in self.merged:
            return setting.default
        if setting not in self._checked:
            self._checked[setting] = self._check(setting, self.merged, [it for it in self.layers if it.trusted])
        value: T = self._checked[setting]
        return value

    def each(self, setting: Setting[T]) -> list[tuple[Layer, T]]:
        """A key's value in every file that has it, untrusted ones too, for settings that must not merge."""
        return [(it, self._check(setting, it.data, [it])) for it in self.layers if setting.name in it.data]

    def check(self, settings: dict[str, Setting[Any]]) -> None:
        """Raise for a wrong value and warn of unknown keys."""
        from dropstone.validation import unknown_key

        for setting in settings.values():
            self[setting]
        for layer in self.layers:
            unknown = layer.data.keys() - settings.keys() - {"$schema"} if layer.trusted else ()
            self.warnings += [unknown_key(layer.path, [key], settings) for key in sorted(unknown)]

    def _check(self, setting: Setting[Any], data: Json, layers: list[Layer]) -> Any:
        from dropstone.validation import check_setting

        return check_setting(setting, data[setting.name], layers, self.warnings)


def read_layers(places: Iterable[Path], scope: Scope, trusted: bool = True) -> list[Layer]:
    """Read the configuration files in each folder; a place that is a file is read itself."""
    paths = [path for place in places for path in (place, *(place / name for name in FILE_NAMES))]
    # The user's broken link is an error, as its rules would be lost. A stranger's link to a device must not be read.
    is_there = os.path.lexists if trusted else os.path.isfile
    layers = [Layer(path, scope, _parse(path), False) for path in paths if is_there(path) and not os.path.isdir(path)]
    return [trust_layer(layer) for layer in layers] if trusted else layers


def trust_layer(layer: Layer) -> Layer:
    return layer._replace(data=_expand(layer.data, layer.path), trusted=True)


def _read(path: Path) -> str:
    if path.stat().st_size > SIZE_LIMIT:
        raise OSError("larger than 10 MiB")
    return path.read_text("utf-8-sig")


def _parse(path: Path) -> Json:
    text = ""
    try:
        text = _read(path)
        data = pyjson5.decode(text)
    except UnicodeDecodeError as error:
        raise ConfigError(f"{path} is not UTF-8 (byte {error.start}). Save it as UTF-8.") from error
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror or error}") from error
    except pyjson5.Json5DecoderException as error:
        if (message := str(error.message)).startswith("No JSON data"):
            return {}
        raise ConfigError(f"{path} is not valid JSON: {_readable(message, text)}") from error
    if not isinstance(data, dict):
        raise ConfigError(f"{path} must hold one JSON object.")
    return data


def _readable(message: str, text: str) -> str:
    """pyjson5 speaks of offsets, code points and bytes."""
    message = re.sub(r"near (\d+)", lambda near: f"on line {text.count(chr(10), 0, int(near[1])) + 1}", message)
    message = re.sub(r"\bb'(\w+)'", r"\1", message).replace("JSON5Value", "a value")
    return re.sub(r"U\+(\w+)", lambda code: repr(chr(int(code[1], 16))), message)


def _expand(value: Any, file: Path, key: str = "") -> Any:
    def substitute(match: re.Match[str]) -> str:
        if match[1] == "env":
            return os.environ.get(match[2], "")
        try:
            return _read(file.parent / os.path.expanduser(match[2])).strip()
        except (OSError, ValueError) as error:
            raise ConfigError(f"{file}: {key[1:]}: cannot read {match[0]}: {error}") from error

    if isinstance(value, dict):
        return {name: _expand(item, file, f"{key}.{name}") for name, item in value.items()}
    if isinstance(value, list):
        return [_expand(item, file, key) for item in value]
    return re.sub(r"\{(env|file):([^{}]+)\}", substitute, value) if isinstance(value, str) else value


def _merge(earlier: Any, later: Any) -> Any:
    if isinstance(earlier, dict) and isinstance(later, dict):
        return earlier | {key: _merge(earlier.get(key), value) for key, value in later.items()}
    return later
