"""Search with the system's `rg`."""

import os
import re
from itertools import starmap
from pathlib import Path

from dropstone import Session, ToolError
from dropstone_plugins.tools.grep.hits import LONG_LINE, Hit, excerpt, window_start
from dropstone_plugins.tools.shared.globs import Glob
from dropstone_plugins.tools.shared.ripgrep import ripgrep, walk_options

PATHS_PER_RUN = 1000
NEEDLESSLY_ESCAPED = "/\"'`!%,:;=@ "  # Other dialects take a backslash before these; ripgrep 13 refuses it.
LINE_OPTIONS = ("--text", "--line-number", "--column", "--byte-offset", f"--max-columns={LONG_LINE}", "--no-heading")


class RipgrepEngine:
    def __init__(self, session: Session, pattern: str) -> None:
        self._session = session
        self._pattern = re.sub(r"\\(.)", lambda it: it[1] if it[1] in NEEDLESSLY_ESCAPED else it[0], pattern)

    async def count(self, target: Path, glob: Glob) -> dict[str, int]:
        whole_folder = os.path.isdir(target)
        where = walk_options(target, self._session.app.root, glob) if whole_folder else ["--", str(target)]
        found = re.findall("([^\0]+)\0(\\d+)\r?\n", os.fsdecode(await self._run("--count", *where)))
        counts = {path: int(number) for path, number in found}
        return {path: counts[path] for path in glob.select(counts)} if whole_folder else counts

    async def lines(self, paths: list[str], most: int) -> list[Hit]:
        hits: list[Hit] = []
        for first in range(0, len(paths), PATHS_PER_RUN):
            output = await self._run(*LINE_OPTIONS, f"--max-count={most}", "--", *paths[first : first + PATHS_PER_RUN])
            hits += starmap(_hit, re.findall(rb"([^\0]+)\0(\d+):(?:(\d+):)?(\d+):(.*)\n", output))
        return hits

    async def _run(self, *words: str) -> bytes:
        output = bytearray()
        common = ["--crlf", "--with-filename", "--regexp", self._pattern]
        if await ripgrep(self._session, [*common, *words], output.extend) > 1 and output and 0 not in output:
            # Its later paragraphs suggest options that this tool does not have.
            raise ToolError("Invalid pattern: " + output.decode(errors="replace").strip().partition("\n\n")[0])
        return bytes(output)


def _hit(path: bytes, line: bytes, column: bytes, offset: bytes, text: bytes) -> Hit:
    start = 0
    if text.startswith(b"[Omitted long"):  # rg can preview only the start of a line, so the match is read here.
        start = window_start(int(column or 1) - 1)
        with open(path, "rb", buffering=0) as file:
            text = os.pread(file.fileno(), LONG_LINE + 2, int(offset) + start)
    return Hit(os.fsdecode(path), int(line), excerpt(text, start))
