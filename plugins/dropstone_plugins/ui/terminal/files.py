"""Fuzzy search among the project's paths, for `@`."""

import os
import re
from contextlib import suppress
from itertools import islice
from pathlib import Path

import anyio

BLOCK = 1000  # paths to look at before keys get a turn
MOST_PATHS = 500_000


def list_paths(folder: Path, root: Path | None) -> list[str]:
    """What is under `folder` and not ignored, shortest first; folders end in a slash. Runs in a worker thread.

    Outside any project, as in the home directory, only the folder's own entries are listed.
    """
    from dropstone_plugins.common.walking import walk

    paths, start = [], len(os.path.join(folder, ""))
    with suppress(Exception):  # What was found before a failure is still worth offering.
        for number, path in enumerate(islice(walk(folder, root) if root else folder.iterdir(), MOST_PATHS)):
            name = str(path)[start:]
            if name.isprintable() and '"' not in name:  # No mention can spell the others.
                paths.append(f"{name}/" if os.path.isdir(path) else name)
            if number % BLOCK == 0:
                anyio.from_thread.check_cancelled()
    return sorted(paths, key=len)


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
