"""Ignore files as git reads them, for when ripgrep and its library would not.

Both stop at the first line that is not UTF-8, and many versions lose the line after a BOM.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from dropstone_plugins.common.ignore_patterns import Patterns

IGNORE_NAMES = (".ignore", ".gitignore")  # the stronger first

Stack = list[tuple[int, Patterns]]  # the nearest file first, each with the length of its folder's path


def misread_above(folders: Iterable[str], top: Path) -> bool:
    """Whether ripgrep would misread an ignore file in one of these folders, or above them as far as `top`."""
    reached = {str(top)}
    for start in folders:
        folder = start
        while folder not in reached:
            reached.add(folder)
            folder = os.path.dirname(folder)
    contents = (_content(f"{folder}/{name}") for folder in reached for name in IGNORE_NAMES)
    return any(it.decode("utf-8-sig", "ignore").encode() != it for it in contents)


class IgnoreRules:
    """The ignore files from `top` down, for a walk that starts there and is after what lies in `folder`."""

    def __init__(self, top: Path, folder: Path, in_git: bool) -> None:
        self._top, self._folder, self._in_git = str(top), folder, in_git
        self._inside = os.path.join(folder, "")
        self._stacks: dict[tuple[str, str], Stack] = {}

    def excludes(self, entry: Path) -> bool:
        path, is_folder = str(entry), os.path.isdir(entry)
        if not path.startswith(self._inside):
            return not self._folder.is_relative_to(entry)
        for name in IGNORE_NAMES:
            for start, patterns in self._stack(os.path.dirname(path), name):
                if (verdict := patterns.verdict(path[start:], is_folder)) is not None:
                    return verdict
        return False

    def _stack(self, folder: str, name: str) -> Stack:
        if (folder, name) not in self._stacks:
            nested_repository = name == ".gitignore" and self._in_git and os.path.exists(f"{folder}/.git")
            above = (
                [] if folder in (self._top, "/") or nested_repository else self._stack(os.path.dirname(folder), name)
            )
            content = _content(f"{folder}/{name}")
            self._stacks[folder, name] = [(len(folder) + 1, Patterns(content)), *above] if content else above
        return self._stacks[folder, name]


def _content(path: str) -> bytes:
    with suppress(OSError):
        if os.path.isfile(path):  # A pipe would never end.
            return Path(path).read_bytes()
    return b""
