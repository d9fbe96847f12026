"""The files that are not ignored: by `.gitignore`, outside git too, or by `.ignore`, whose `!` lines win."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple


class Route(NamedTuple):
    """How a walker gets to a folder, so that it obeys the project's ignore files and none from above the project."""

    start: Path
    reads_parents: bool
    in_git: bool


def route_to(folder: Path, root: Path | None) -> Route:
    """Both paths are resolved. When `start` is not `folder`, the caller drops what lies outside `folder`."""
    if root is None or not folder.is_relative_to(root):
        in_git = any(os.path.exists(it / ".git") for it in (folder, *folder.parents))
        return Route(folder, in_git, in_git)
    in_git = os.path.exists(root / ".git")
    # Outside git, nothing stops a walker at the root: it would obey the `*` of a home folder's .gitignore.
    if not in_git and any(os.path.exists(it / ".gitignore") for it in root.parents):
        return Route(root, False, False)
    return Route(folder, folder != root, in_git)


def walk(folder: Path, root: Path | None = None) -> Iterator[Path]:
    """The files, links and folders under `folder`, dot folders included but not `.git`. It blocks: use a thread.

    `root` is the project's, if `folder` may lie below it. Links are not followed.
    """
    import rignore

    route = route_to(folder, root or folder)
    entries = rignore.walk(
        route.start,
        ignore_hidden=False,
        read_parents_ignores=route.reads_parents,
        require_git=route.in_git,
        overrides=["!.git"],
    )
    prefix = os.path.join(folder, "")
    while True:
        try:
            path = next(entries, None)
        except (
            OSError,
            ValueError,
        ):  # A locked folder, a bad ignore line or a name that is not UTF-8 costs only itself.
            continue
        if path is None:
            return
        if str(path).startswith(prefix) and path != folder:
            yield path


def walk_files(folder: Path, root: Path | None = None) -> Iterator[Path]:
    """What `walk` finds, less the folders and the links to folders."""
    return (path for path in walk(folder, root) if not os.path.isdir(path))
