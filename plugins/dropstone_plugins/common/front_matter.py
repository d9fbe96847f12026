"""Markdown files that start with fields between `---` lines: skills, agents and commands.

People write `description: Use for: releases` or `argument-hint: [file] [line]`, which is not YAML. So each field
is read alone and on demand, as text unless its reader wants a structure. Most files then need no YAML parser.
"""

import re
import textwrap
from pathlib import Path
from typing import Any

from dropstone import DropstoneError
from dropstone_plugins.common.surrogates import whole_characters

FILE_LIMIT = 1024 * 1024
HEADER_LIMIT = 64 * 1024

_OPENING = re.compile(r"\s*-{3,}[ \t]*\n")
_CLOSING = re.compile(r"^-{3,}[ \t]*$", re.M)
_FIELD = re.compile(r"""["']?([A-Za-z][\w-]*)["']?[ \t]*:(?!//)(.*)""")
_COMMENT = re.compile(r"(?<!\S)#(?!\S).*")  # Unlike YAML, this leaves "fixes #12" whole.
_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class DocumentError(DropstoneError):
    """Why a file cannot be used. The caller names the file."""


class Document:
    """Fields are looked up whatever their case, hyphens and underscores: `maxTurns` finds `max-turns`."""

    def __init__(self, text: str) -> None:
        self.header, self.body = _split(text)
        self.keys: dict[str, str] = {}  # as written, by their plain form
        self._sources: dict[str, list[list[str]]] = {}
        lines: list[str] = []
        for line in textwrap.dedent(self.header).split("\n"):
            if field := _FIELD.fullmatch(line):
                lines = [field[2]]
                self.keys[plain_key(field[1])] = field[1]
                self._sources.setdefault(plain_key(field[1]), []).append(lines)
            elif not line.startswith("#"):
                lines.append(line)

    def __contains__(self, key: str) -> bool:
        return plain_key(key) in self.keys

    def text(self, key: str) -> str:
        """A field as one line of text; empty if it is absent."""
        source = self._source(key)
        if source.lstrip().startswith(("'", '"', "|", ">")):
            try:
                if isinstance(text := _load_yaml(key, source), str):
                    return _one_line(text)
            except DocumentError:
                source = re.sub(r"\A\s*[|>][+-]?[ \t]*\n", "", source)
        return _one_line(_COMMENT.sub("", source))

    def flag(self, key: str, default: bool = False) -> bool:
        return as_flag(key, self.text(key)) if self.text(key) else default

    def value(self, key: str) -> Any:
        """A field as text, or as lists and mappings of text. A structure that is not valid YAML is an error."""
        first, _, rest = _COMMENT.sub("", self._source(key)).partition("\n")
        structured = first.lstrip().startswith(("[", "{")) if first.strip() else rest.strip()
        return _load_yaml(key, self._source(key)) if structured else self.text(key)

    def summary(self) -> str:
        """The description, or else the first line of the body."""
        return self.text("description") or self.body.partition("\n")[0].lstrip("# ")[:200]

    def _source(self, key: str) -> str:
        first, *others = self._sources.get(plain_key(key), [[]])
        if any(other != first for other in others):
            raise DocumentError(f'"{key}" is given twice. Keep one.')
        return "\n".join(first).rstrip()


def read_document(path: Path) -> Document:
    try:
        if not path.is_file():
            raise DocumentError("it is not a regular file, or it is a broken link.")
        if path.stat().st_size > FILE_LIMIT:
            raise DocumentError("it is larger than 1 MiB. Move the bulk to other files.")
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise DocumentError(f"it is not UTF-8 (byte {error.start}). Save it as UTF-8.") from error
    except OSError as error:
        raise DocumentError(f"{error.strerror}.") from error
    if "\0" in text:
        raise DocumentError("it holds NUL bytes. Save it as UTF-8 text.")
    return Document(text)


def markdown_files(folders: list[Path], kind: str) -> list[tuple[str, Path]]:
    """The names and paths of `kind/**/*.md` in each folder, in order. `git/tag.md` is named `git/tag`."""
    return [
        ("-".join(str(name.with_suffix("")).split()), path)
        for folder in folders
        for path in sorted((folder / kind).rglob("*.md"))
        if "/." not in f"/{(name := path.relative_to(folder / kind))}" and path.name != "README.md"
    ]


def plain_key(key: str) -> str:
    return key.lower().replace("-", "").replace("_", "")


def as_flag(key: str, value: object) -> bool:
    if not isinstance(value, str) or value.lower() not in _FLAGS:
        raise DocumentError(f'"{key}" must be true or false.')
    return _FLAGS[value.lower()]


def _split(text: str) -> tuple[str, str]:
    if not (opening := _OPENING.match(text)):
        return "", text.strip()
    if not (closing := _CLOSING.search(text, opening.end())):
        raise DocumentError("its front matter never ends. Add a line with --- after the fields.")
    if closing.start() > HEADER_LIMIT:
        raise DocumentError("its front matter is larger than 64 KiB.")
    return text[opening.end() : closing.start()], text[closing.end() :].strip()


def _one_line(text: str) -> str:
    return " ".join(whole_characters(text).split())


def _load_yaml(key: str, source: str) -> Any:
    import yaml

    class Loader(yaml.BaseLoader):
        """Every scalar stays text, so `no` and `1.10` mean what they say, and tags build nothing."""

        def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
            mapping = super().construct_mapping(node, deep)
            if len(mapping) < len(node.value):
                raise DocumentError(f'"{key}" has the same key twice. Keep one.')
            return mapping

    spaced = re.sub(r"^[ \t]+", lambda indent: indent[0].expandtabs(4), source, flags=re.M)
    try:
        return yaml.load(f"field: {spaced}", Loader)["field"]
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        problem = getattr(error, "problem", None) or "it cannot be parsed"
        raise DocumentError(f'"{key}" is not valid YAML ({problem}). Quote patterns, as in "*": ask.') from error
