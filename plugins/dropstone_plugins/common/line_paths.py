"""A quick guess at the folders that a shell line works in, for where a wrong guess does no harm."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

MOST_WORDS = 200
MOST_FOLDERS = 8
_WORD = re.compile(r""""[^"\n]*"|'[^'\n]*'|(?:\\ |[^\s;&|<>()`'"=])+""")


def folders_named(line: str, workdir: Path) -> list[str]:
    """The folders that its words are, or lie in. After `cd a`, a word may start at either folder."""
    starts, found, previous = [str(workdir)], [], ""
    for word in _words(line):
        folders = [it for start in starts if (it := _nearest_folder(start, word))]
        found += folders
        if previous in ("cd", "pushd"):
            starts = [*folders, *starts][:MOST_FOLDERS]
        previous = word
    return list(dict.fromkeys(found))


def _words(line: str) -> Iterator[str]:
    return (it[0].strip("'\"").replace("\\ ", " ") for it in islice(_WORD.finditer(line), MOST_WORDS))


def _nearest_folder(start: str, word: str) -> str:
    folder, path = "", "" if word.startswith("/") else start
    for part in filter(None, word.split("/")):
        if not os.path.isdir(path := f"{path}/{part}"):
            break
        folder = path
    return folder
