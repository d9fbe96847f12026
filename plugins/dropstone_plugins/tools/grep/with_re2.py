"""Search where there is no `rg`. RE2 has nearly its dialect, and like it never backtracks."""

import os
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import anyio.from_thread
import anyio.to_thread
import re2

from dropstone import Session, ToolError
from dropstone_plugins.tools.grep.hits import LONG_LINE, Hit, excerpt, window_start
from dropstone_plugins.tools.shared.content import is_binary
from dropstone_plugins.tools.shared.globs import Glob, matching_files

BLOCK_BYTES = 1 << 20


class Re2Engine:
    def __init__(self, session: Session, pattern: str, own_rules: bool) -> None:
        options = re2.Options()
        options.log_errors, options.never_nl, options.never_capture = False, True, True
        self._root, self._own_rules = session.app.root, own_rules
        try:
            self._regex = re2.compile(f"(?m){pattern}".encode(), options)
        except re2.error as error:
            raise ToolError(f"Invalid pattern: {os.fsdecode(error.args[0]).replace('(?m)', '', 1)}") from error

    async def count(self, target: Path, glob: Glob) -> dict[str, int]:
        def work() -> dict[str, int]:
            whole_folder = target.is_dir()
            paths = matching_files(target, self._root, glob, self._own_rules) if whole_folder else [str(target)]
            return {path: found for path in paths if (found := sum(1 for _ in self._hits(path, whole_folder)))}

        return await anyio.to_thread.run_sync(work)

    async def lines(self, paths: list[str], most: int) -> list[Hit]:
        return await anyio.to_thread.run_sync(lambda: [hit for it in paths for hit in islice(self._hits(it), most)])

    def _hits(self, path: str, skip_binary: bool = False) -> Iterator[Hit]:
        with suppress(OSError), open(path, "rb") as file:
            line, block = 1, file.read(BLOCK_BYTES).removeprefix(BOM_UTF8)
            if skip_binary and is_binary(block):
                return
            while block:
                anyio.from_thread.check_cancelled()
                block += file.readline()
                yield from self._block_hits(path, block.replace(b"\r\n", b"\n") if b"\r" in block else block, line)
                previous, block = block, file.read(BLOCK_BYTES)
                line += previous.count(b"\n") if block else 0

    def _block_hits(self, path: str, block: bytes, line: int) -> Iterator[Hit]:
        position, last = 0, len(block) - block.endswith(b"\n")
        while position <= last and (match := self._regex.search(block, position, last)):
            line += block.count(b"\n", position, match.start())
            first, end = block.rfind(b"\n", 0, match.start()) + 1, block.find(b"\n", match.start()) % (len(block) + 1)
            start = window_start(match.start() - first) if end - first > LONG_LINE else 0
            yield Hit(path, line, excerpt(block[first + start : min(end, first + start + LONG_LINE + 1)], start))
            position, line = end + 1, line + 1
