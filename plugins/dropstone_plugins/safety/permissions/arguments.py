"""Which files the words of a command name."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from dropstone_plugins.safety.permissions.words import Word

DEVICES = re.compile(r"/dev/(null|zero|u?random|stdin|stdout|stderr|tty|fd/\d+)")
PATH_LIMIT = 4096
MATCH_LIMIT = 2000
WILDCARD_FOLDER_LIMIT = 3


def spelled_out(word: Word) -> str:
    return _with_home(word.text, tilde=not word.raw.startswith(("'", '"', "\\")))


def named_paths(word: Word, folders: Iterable[str], creates: bool) -> Iterator[str]:
    """The paths that an argument may stand for: itself, or the end of `--file=x`, `-fx`, `@x` or `HEAD:x`.

    Where the program `creates` it, no part of an absolute path needs to exist.
    """
    if len(word.text) > PATH_LIMIT:
        return
    text = re.sub(r"^file://", "", spelled_out(word) if word.unknown is None else _known_part(word.text))
    if "://" in text:
        return
    ends = {
        text,
        re.sub(r"^-[a-zA-Z]+(?=[/.])", "", text),
        _with_home(re.split("[=@:]", text)[-1], tilde="=" in text[1:]),
    }
    if re.fullmatch(r"\*?\.env\.?\*", text):  # A pattern for the program to expand, as in `find -name '.env*'`.
        ends.add(".env")
    for folder in folders:
        for name in sorted(ends):
            if name and not DEVICES.fullmatch(name):
                yield from _matches(name, folder) if word.pattern else ()
                if (creates and name.startswith("/")) or _is_plausible(name, folder):
                    yield os.path.join(folder, name)


def _known_part(text: str) -> str:
    """Of a word with a run-time value: a path from the working directory, or at least a secret's name."""
    if here := re.fullmatch(r"(?:\$PWD|\$\{PWD\}|\$\(pwd\))/([^$`]*)", text):
        return f"./{here[1]}"
    name = text.rpartition("/")[2]
    return name if name.startswith(".env") else ""


def _with_home(text: str, tilde: bool) -> str:
    if "HOME" in text:
        text = re.sub(r"\$HOME\b|\$\{HOME\}", lambda _: os.path.expanduser("~"), text)
    with suppress(ValueError):
        return os.path.expanduser(text) if tilde else text
    return text


def _is_plausible(name: str, folder: str) -> bool:
    """A file, or a place for one. `/api/users`, `// TODO` and `.key` are more likely to be text."""
    path = os.path.join(folder, name)
    if os.path.lexists(path) or name.startswith((".env", ".git", ".dropstone", "dropstone.json", "../")):
        return True
    top, _, below = os.path.normpath(path).lstrip("/").partition("/")
    return "/" in name and " " not in name.partition("/")[0] and bool(below) and os.path.isdir(f"/{top}")


def _matches(pattern: str, folder: str) -> list[str]:
    from wcmatch import glob

    if sum(not set(part).isdisjoint("*?[") for part in pattern.split("/")) > WILDCARD_FOLDER_LIMIT:
        return []
    try:
        names = islice(glob.iglob(pattern, root_dir=folder, flags=glob.BRACE), MATCH_LIMIT)
        return [os.path.join(folder, name) for name in names]
    except Exception:  # wcmatch has no public error for a pattern that it refuses. It then counts as not literal.
        return []
