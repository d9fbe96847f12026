"""Fuzzy search among the project's paths, for `@`."""

import re
from collections.abc import Iterable
from itertools import filterfalse

import anyio

BLOCK = 1000  # paths to look at before keys get a turn


def index_paths(files: Iterable[str]) -> list[str]:
    """The files and their folders (with a final slash), shortest first."""
    paths = set(filterfalse(re.compile('["\n]').search, files))  # No mention can spell these.
    folders = {path[: path.rfind("/") + 1] for path in paths}
    parents = {folder[: slash.end()] for folder in folders for slash in re.finditer("/", folder)}
    return sorted([*paths, *parents], key=len)


async def best_matches(paths: list[str], query: str, count: int) -> list[str]:
    """Paths that hold the query's letters in order. Whole words beat scattered letters, and names beat folders."""
    query = query.lower()
    letters = re.compile("".join(f"[^{letter}]*+{letter}" for letter in map(re.escape, query)), re.I)
    ranks: list[list[str]] = [[] for _ in range(6)]
    for start in range(0, len(paths), BLOCK):
        for path in filter(letters.match, paths[start : start + BLOCK]):
            ranks[_rank(path.lower(), query, letters)].append(path)
        if len(ranks[1]) >= count:
            break
        await anyio.lowlevel.checkpoint()
    return [path for rank in ranks for path in rank[:count]][:count]


def _rank(path: str, query: str, letters: re.Pattern[str]) -> int:
    name = path.rstrip("/").rpartition("/")[2]
    if query in (path, name):
        return 0
    if name.startswith(query) or ("/" in query and path.startswith(query)):
        return 1
    if query in path:
        return 2 if query in name else 3
    return 4 if letters.match(name) else 5
