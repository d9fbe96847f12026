"""The files that are not ignored: by `.gitignore`, outside git too, or by `.ignore`, whose `!` lines win."""

import os
from collections.abc import Iterator
from pathlib import Path

import rignore


def in_git(folder: Path) -> bool:
    return any(os.path.exists(it / ".git") for it in (folder, *folder.parents))


def walk(folder: Path, root: Path | None = None) -> Iterator[Path]:
    """The files, links and folders under `folder`, dot folders included but not `.git`. It blocks: use a thread.

    `root` is the project's, if `folder` may lie below it. Links are not followed.
    """
    entries = rignore.walk(
        folder,
        ignore_hidden=False,
        read_parents_ignores=folder != (root or folder),
        require_git=in_git(folder),
        overrides=["!.git"],
    )
    return (path for path in entries if path != folder)


def walk_files(folder: Path, root: Path | None = None) -> Iterator[Path]:
    """What `walk` finds, less the folders and the links to folders."""
    return (path for path in walk(folder, root) if not os.path.isdir(path))
