"""Run the system's `rg` under the same ignore rules as the walker."""

import os
import shutil
from codecs import BOM_UTF8
from collections.abc import Callable, Sequence
from pathlib import Path

from dropstone import Session
from dropstone_plugins.common.processes import prepare_process, running
from dropstone_plugins.common.walking import route_to
from dropstone_plugins.tools.shared.content import first_bytes
from dropstone_plugins.tools.shared.globs import Glob

QUIET = ("--no-config", "--no-messages", "--no-ignore-messages", "--color=never", "--null")


def ripgrep_fits(root: Path | None) -> bool:
    """Whether rg is there and would read the project's ignore files: many versions lose the line after a BOM."""
    files = filter(os.path.isfile, [root / ".gitignore", root / ".ignore"] if root else [])
    return shutil.which("rg") is not None and not any(first_bytes(it).startswith(BOM_UTF8) for it in files)


def walk_options(folder: Path, root: Path | None, glob: Glob) -> list[str]:
    """The end of a command line that walks `folder`. It may find more than `glob` matches, or lie outside."""
    route = route_to(folder, root or folder)
    options = ["--hidden", "--glob=!.git"]
    options += ["--no-ignore-parent"] * (not route.reads_parents) + ["--no-require-git"] * (not route.in_git)
    if glob.ending:  # A type narrows the walk. `--glob` would also bring ignored files back.
        options += [f"--type-add=wanted:*{glob.ending}", "--type=wanted"]
    # With a relative path, rg misreads the anchored lines of a parent's .gitignore.
    return [*options, "--", os.fspath(route.start)]


async def ripgrep(session: Session, words: Sequence[str], receive: Callable[[bytes], object]) -> int:
    """Pass on what rg prints, its complaint about a pattern included, and return its exit code."""

    async def relay(data: bytes) -> None:
        receive(data)

    async with running(await prepare_process(session, ["rg", *QUIET, *words])) as child:
        return await child.pump(relay)
