"""Which paths are ignored, as git would say, in a repository or not."""

import zlib
from collections.abc import Container
from functools import cached_property

from dropstone import Process
from dropstone_plugins.common.ignore_patterns import Patterns
from dropstone_plugins.safety.checkpoints.repository import Repository, read_small

RULE_NAMES = (".git", ".gitignore")


class Scope:
    """The rules in force in one folder. `key` changes when any of them does."""

    def __init__(self, folder: str, names: Container[str], parent: "Scope | None", own: Repository | None) -> None:
        self.folder = folder
        self._parent = None if own else parent  # A nested repository starts afresh.
        self.repository: Repository | None = self._parent.repository if self._parent else own
        self._files: tuple[tuple[int, Patterns], ...] = self._parent._files if self._parent else ()
        self.key: int = self._parent.key if self._parent else 1
        if own:
            self._add(b"# .git\n" + own.excludes())
        if ".gitignore" in names:
            self._add(read_small(f"{folder}/.gitignore"))

    def ignores(self, path: str, is_folder: bool) -> bool:
        """By the rules alone: whatever git tracks is covered all the same."""
        if self._closed:
            return True
        for start, patterns in self._files:
            if (verdict := patterns.verdict(path[start:], is_folder)) is not None:
                return verdict
        return False

    def tracked(self) -> dict[str, str]:
        return self.repository.tracked(self.folder) if self.repository else {}

    @cached_property
    def _closed(self) -> bool:
        return self._parent is not None and self._parent.ignores(self.folder, True)

    def _add(self, content: bytes) -> None:
        self._files = ((len(self.folder) + 1, Patterns(content)), *self._files)
        self.key = zlib.crc32(b"%d\n%b" % (len(self.folder), content), self.key)


class Scopes(dict[str, Scope]):
    """The scope of each folder that has been scanned, and the repositories among them."""

    def __init__(self, git: Process) -> None:
        self.repositories: dict[str, Repository] = {}
        self._git = git

    def enter(self, folder: str, names: Container[str]) -> Scope:
        """Read a folder's rules anew. Its parent must have been entered."""
        if ".git" not in names:
            self.repositories.pop(folder, None)
        elif folder not in self.repositories:
            self.repositories[folder] = Repository(folder, self._git)
        self[folder] = Scope(folder, names, self.get(folder.rpartition("/")[0]), self.repositories.get(folder))
        return self[folder]

    def leave(self, folder: str) -> None:
        self.pop(folder, None)
        self.repositories.pop(folder, None)

    def refresh(self) -> None:
        """Look at every repository's index again."""
        for repository in self.repositories.values():
            repository.refresh()

    def versions(self) -> dict[str, object]:
        return {folder: it.version for folder, it in self.repositories.items()}
