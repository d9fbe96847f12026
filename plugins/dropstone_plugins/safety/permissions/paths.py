"""Where a path really leads, and what kind of place that is."""

import os
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from dropstone import Session, ToolError
from dropstone_plugins.common.folders import OpenFolders, key_store
from dropstone_plugins.common.secrets import is_secret_file
from dropstone_plugins.safety.permissions.rules import Subject
from dropstone_plugins.safety.shared.protected import PROTECTED_NAMES, is_within, protected_places


class Place(NamedTuple):
    """`shown` is `real`, relative to the project's root when `inside`."""

    written: str
    real: str
    shown: str
    inside: bool
    subject: Subject


class Places:
    """In `session.root.state`. It works on strings, because a search asks about every file that matches."""

    def of(self, session: Session) -> Self:
        self._session, self._app = session.root, session.app
        return self

    def locate(self, path: Path | str) -> Place:
        if "\0" in (written := str(path)):
            raise ToolError("A path cannot contain a NUL character.")
        real = self._resolve(written)
        shown = self._shorten(real)
        inside = not shown.startswith("/")
        exact = (shown, f"./{shown}") if inside else (real,)
        loose = (self._shorten(os.path.normpath(written)), os.path.basename(real))
        return Place(written, real, shown, inside, Subject(exact, loose, real))

    def is_open(self, place: Place) -> bool:
        return any(is_within(place.real, str(folder)) for folder in self._session.state(OpenFolders))

    def is_secret(self, place: Place) -> bool:
        linked = place.written != place.real and is_secret_file(place.written)
        return linked or is_secret_file(place.real) or is_within(place.real, self._keys)

    def is_protected(self, place: Place) -> bool:
        # Without regard to case, as on macOS's usual file system.
        parts = f"{place.shown}/{self._shorten(os.path.normpath(place.written))}".lower().split("/")
        return not PROTECTED_NAMES.isdisjoint(parts) or any(is_within(place.real, it) for it in self._protected)

    def folder_to_offer(self, place: Place) -> str:
        """The folder that an approval of an outside path extends to: never the home folder or one above it."""
        folder = place.real if os.path.isdir(place.real) else os.path.dirname(place.real)
        return "" if is_within(os.path.realpath(Path.home()), folder) else folder

    def _resolve(self, path: str) -> str:
        """`realpath`, without looking again at the folders down to the project's root, which are resolved."""
        if self._root and path.startswith(f"{self._root}/"):
            walked = self._root
            for part in path[len(walked) + 1 :].split("/"):
                walked = f"{walked}/{part}"
                if part in ("", ".", "..") or os.path.islink(walked):
                    break
            else:
                return path
        return os.path.realpath(path)

    def _shorten(self, path: str) -> str:
        return (path[len(self._root) + 1 :] or ".") if self._root and is_within(path, self._root) else path

    @cached_property
    def _root(self) -> str:
        return str(self._app.root or "")

    @cached_property
    def _keys(self) -> str:
        return os.path.realpath(key_store(self._app))

    @cached_property
    def _protected(self) -> list[str]:
        return protected_places(self._app)
