"""The files that are not ignored: by `.gitignore`, outside git too, or by `.ignore`, whose `!` lines win."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from dropstone_plugins.common.ignore_files import IgnoreRules, misread_above


class Route(NamedTuple):
    """How a walker gets to a folder, so that it obeys the project's ignore files and none from above the project."""

    start: Path
    top: Path  # the highest folder whose ignore files count
    in_git: bool

    @property
    def reads_parents(self) -> bool:
        return self.start != self.top


def route_to(folder: Path, root: Path | None) -> Route:
    """Both paths are resolved. When `start` is not `folder`, the caller drops what lies outside `folder`."""
    if root is None or not folder.is_relative_to(root):
        repository = next((it for it in (folder, *folder.parents) if os.path.exists(it / ".git")), None)
        return Route(folder, repository or folder, repository is not None)
    in_git = os.path.exists(root / ".git")
    # Outside git, nothing stops a walker at the root: it would obey the `*` of a home folder's .gitignore.
    if not in_git and any(os.path.exists(it / ".gitignore") for it in root.parents):
        return Route(root, root, False)
    return Route(folder, root, in_git)


def walk(folder: Path, root: Path | None = None, own_rules: bool = False) -> Iterator[Path]:
    """The files, links and folders under `folder`, dot folders included but not `.git`. It blocks: use a thread.

    `root` is the project's, if `folder` may lie below it. Links are not followed.
    With `own_rules`, or when `folder` needs it, `IgnoreRules` reads the ignore files instead of the library.
    """
    import rignore

    route = route_to(folder, root or folder)
    own_rules = own_rules or misread_above([str(folder)], route.top)
    entries = rignore.walk(
        route.top if own_rules else route.start,
        ignore_hidden=False,
        read_parents_ignores=route.reads_parents and not own_rules,
        read_git_ignore=not own_rules,
        read_ignore_files=not own_rules,
        should_exclude_entry=IgnoreRules(route.top, folder, route.in_git).excludes if own_rules else None,
        require_git=route.in_git,
        overrides=["!.git"],
    )
    prefix = os.path.join(folder, "")
    while True:
        try:
            path = next(entries, None)
        except (OSError, ValueError):  # A locked folder, a bad ignore line or an undecodable name costs only itself.
            continue
        if path is None:
            return
        if str(path).startswith(prefix) and path != folder:
            yield path
