"""File name patterns, for `glob` and for the `include` of `grep`."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path

import anyio.from_thread

from dropstone import ToolError
from dropstone_plugins.common.walking import walk

MOST_ALTERNATIVES = 2000
BY_ENDING = r"(?:\*\*/)?\*\.([\w.]+)"


class Glob:
    """Selects among the paths under `folder`. Without a slash it matches names at any depth; `!` inverts it."""

    def __init__(self, pattern: str, folder: Path) -> None:
        self._prefix = os.path.join(folder, "")
        self._inverted = pattern.startswith("!")
        pattern = pattern.removeprefix("!").removeprefix(self._prefix) or "*"
        if re.fullmatch(rf"{BY_ENDING}([,| ]+{BY_ENDING})+", pattern):  # Other tools take a list, as in `*.ts,*.tsx`.
            pattern = f"*.{{{','.join(re.findall(BY_ENDING, pattern))}}}"
        pattern = re.sub(r"\A(\*\*/)+(?=[^/]+\Z)", "", pattern + "**" * pattern.endswith("/"))
        self._names_only = "/" not in pattern
        self._suffix = pattern.lstrip("*")  # It is all there is to the usual kind, such as *.py.
        self._regex = None if re.fullmatch(r"\*+[\w.-]*", pattern) else _compile(pattern.removeprefix("./"))
        self.name = "*" if self._inverted else _name_glob(pattern)
        self.folders = [] if self._inverted else [*takewhile(_is_plain, pattern.removeprefix("./").split("/")[:-1])]

    def select(self, paths: Iterable[str]) -> list[str]:
        """Those of these absolute paths that match."""
        prefix, start, inverted = self._prefix, len(self._prefix), self._inverted
        inside = [path for path in paths if path.startswith(prefix)]
        if self._regex is None:
            return [path for path in inside if path.endswith(self._suffix) != inverted]
        match = self._regex.match
        if self._names_only:
            return [path for path in inside if (not match(path[path.rfind("/") + 1 :])) == inverted]
        return [path for path in inside if (not match(path[start:])) == inverted]


def matching_files(folder: Path, root: Path | None, glob: Glob, own_rules: bool) -> Iterator[str]:
    """Without `rg`, the files that it would find. For a worker thread."""
    for path in walk(folder, root, own_rules):
        anyio.from_thread.check_cancelled()
        if glob.select([name := str(path)]) and os.path.isfile(name) and not os.path.islink(name):
            yield name


def _name_glob(pattern: str) -> str:
    """A glob that the name of every match fits, and that is simple enough to mean the same to `rg`."""
    ending = re.search(r"[\w.*-]*(\{\w+(,\w+)+\})?\Z", pattern[-200:], re.ASCII)
    return re.sub(r"\*+", "*", f"*{ending[0] if ending else ''}")


def _is_plain(name: str) -> bool:
    return bool(re.fullmatch(r"\.?\w[\w.-]*", name))


def _compile(pattern: str) -> re.Pattern[str]:
    from wcmatch import glob

    readings = [pattern, pattern.replace("[", "[[]")]  # Brackets may be part of a name, as in app/[id]/page.tsx.
    try:
        choices, _ = glob.translate(readings, flags=glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB, limit=MOST_ALTERNATIVES)
    except Exception as error:  # wcmatch keeps the class of its limit error private.
        raise ToolError(f"The glob {pattern} cannot be used: {error}") from error
    return re.compile("|".join(choices))
