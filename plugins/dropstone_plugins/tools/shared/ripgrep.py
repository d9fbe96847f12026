"""Run the system's `rg` under the same ignore rules as the walker."""

import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from dropstone import Session
from dropstone_plugins.common.ignore_files import misread_above
from dropstone_plugins.common.processes import prepare_process, running
from dropstone_plugins.common.walking import route_to
from dropstone_plugins.tools.shared.globs import Glob

MOST_EXCLUSIONS = 300
QUIET = ("--no-config", "--no-messages", "--no-ignore-messages", "--color=never", "--null")


def has_ripgrep() -> bool:
    return shutil.which("rg") is not None


def needs_own_rules(folder: Path, root: Path | None, found: Iterable[str]) -> bool:
    """Whether a search of `folder` that found these files has met an ignore file that ripgrep misreads."""
    return misread_above([str(folder), *map(os.path.dirname, found)], route_to(folder, root or folder).top)


def walk_options(folder: Path, root: Path | None, glob: Glob) -> list[str]:
    """The end of a command line that walks `folder`. It may find more than `glob` matches, or lie outside."""
    route = route_to(folder, root or folder)
    options = ["--hidden", "--glob=!.git"]
    options += ["--no-ignore-parent"] * (not route.reads_parents) + ["--no-require-git"] * (not route.in_git)
    if glob.name != "*":  # A type narrows the walk. `--glob` would also bring ignored files back.
        options += [f"--type-add=wanted:{glob.name}", "--type=wanted"]
    options += [f"--glob=!{it}" for it in islice(_side_roads(folder, glob.folders), MOST_EXCLUSIONS)]
    # With a relative path, rg misreads the anchored lines of a parent's .gitignore.
    return [*options, "--", os.fspath(route.start)]


def _side_roads(folder: Path, way: Sequence[str]) -> Iterator[str]:
    """The folders that `a/b/**` cannot match in. Starting the walk at a/b would search it even if it is ignored."""
    for name in way:
        with suppress(OSError), os.scandir(folder) as entries:
            others = [it.path for it in entries if it.name != name and it.is_dir()]
            yield from (re.sub(r"[^\w/]", r"\\\g<0>", it) for it in others if it.isascii())
        folder /= name


async def ripgrep(session: Session, words: Sequence[str], receive: Callable[[bytes], object]) -> int:
    """Pass on what rg prints, its complaint about a pattern included, and return its exit code."""

    async def relay(data: bytes) -> None:
        receive(data)

    # From /, an absolute path is also an anchored glob.
    async with running(await prepare_process(session, ["rg", *QUIET, *words], Path("/"))) as child:
        return await child.pump(relay)
