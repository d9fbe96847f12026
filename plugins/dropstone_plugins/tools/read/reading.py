"""One page of a file or folder, or an image."""

import base64
import os
from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import BinaryIO, NamedTuple

import anyio.to_thread

from dropstone import Image, ToolError, ToolInput, ToolResult
from dropstone_plugins.common.images import LARGEST_IMAGE, image_type
from dropstone_plugins.tools.shared.content import SNIFFED_BYTES, is_binary, refuse_utf16
from dropstone_plugins.tools.shared.pages import PAGE_LINES, counted, fitting, page_bytes
from dropstone_plugins.tools.shared.paths import missing, shown
from dropstone_plugins.tools.shared.seen import fingerprint, remember

CHUNK_BYTES = 1 << 18
COUNTED_BYTES = 16 << 20  # The lines of a larger file are not counted just to give their number.


class Window(NamedTuple):
    """At most `limit` lines and `room` bytes, from line `offset`."""

    offset: int
    limit: int
    room: int


async def read_path(call: ToolInput, name: str, offset: int, limit: int | None) -> ToolResult:
    if offset < 0 or (limit or 0) < 0:
        raise ToolError("offset and limit must be positive.")
    path, window = call.path(name), Window(offset or 1, limit or PAGE_LINES, await page_bytes(call.session))
    if path.is_dir():
        return await anyio.to_thread.run_sync(_list_folder, path, window, abandon_on_cancel=True)
    if not path.is_file():  # A pipe or a device may never end.
        raise ToolError(f"{name} is not a regular file.") if path.exists() else missing(path, name)
    # The fingerprint comes first, so that a change made during the read counts as unseen.
    seen, result = await anyio.to_thread.run_sync(
        lambda: (fingerprint(path), _read_file(path, name, window)), abandon_on_cancel=True
    )
    await remember(call.session, path, seen)
    return result


def _list_folder(path: Path, window: Window) -> ToolResult:
    with os.scandir(path) as entries:
        names = sorted(shown(it.name, path) + "/" * os.path.isdir(it) for it in entries)
    if window.offset > max(len(names), 1):
        raise ToolError(f"offset {window.offset} is past the end: the folder has {len(names)} entries.")
    rows = fitting(names[window.offset - 1 :], window.room, window.limit) or ["(empty folder)"]
    if (last := window.offset + len(rows) - 1) < len(names):
        rows.append(f"[Entries {window.offset}-{last} of {len(names)}. Continue with offset={last + 1}.]")
    return ToolResult("\n".join(rows), display={"summary": counted(len(names), "entry", "entries")})


def _read_file(path: Path, name: str, window: Window) -> ToolResult:
    with path.open("rb") as file:
        start, size = file.read(SNIFFED_BYTES), os.fstat(file.fileno()).st_size
        if (media_type := image_type(start)) and is_binary(start):
            if size > LARGEST_IMAGE:
                raise ToolError(f"{name} is an image of {size:,} bytes, over {LARGEST_IMAGE:,}. Scale a copy down.")
            image = Image(media_type, base64.b64encode(start + file.read()).decode())
            return ToolResult(f"{name} is attached as an image.", images=[image], display={"summary": "image"})
        refuse_utf16(start, name)
        if is_binary(start) or start.startswith(b"%PDF-"):
            return ToolResult(f"{name} is a binary file of {size:,} bytes.", display={"summary": "binary file"})
        if not start.removeprefix(BOM_UTF8):
            return ToolResult("(empty file)", display={"summary": "empty"})
        file.seek(len(BOM_UTF8) if start.startswith(BOM_UTF8) else 0)
        return _read_text(file, size, window)


def _read_text(file: BinaryIO, size: int, window: Window) -> ToolResult:
    skipped = _skip_lines(file, window.offset - 1)
    start = file.tell()
    rows = fitting(_numbered(file, window), window.room, window.limit)
    if not rows:
        raise ToolError(f"offset {window.offset} is past the end: the file has {counted(skipped, 'line')}.")
    last, summary = skipped + len(rows), counted(len(rows), "line")
    file.seek(start)
    _skip_lines(file, len(rows))
    if file.read(1):
        file.seek(-1, os.SEEK_CUR)
        total = last + _skip_lines(file, COUNTED_BYTES) if size <= COUNTED_BYTES else f"a file of {size:,} bytes"
        rows.append(f"[Lines {window.offset}-{last} of {total}. Continue with offset={last + 1}.]")
    return ToolResult("\n".join(rows), display={"summary": summary})


def _numbered(file: BinaryIO, window: Window) -> Iterator[str]:
    """A line is cut only if it would not fit a page by itself."""
    for number in count(window.offset):
        if not (line := file.readline(window.room)):
            return
        text = line.decode(errors="replace").removesuffix("\n").removesuffix("\r")
        if len(row := f"{number}\t{text}".encode()) < window.room:
            yield row.decode()
        else:
            note = b"[... The line goes on: use grep or bash for the rest.]"
            yield (row[: window.room - len(note) - 1] + note).decode(errors="ignore")
            return


def _skip_lines(file: BinaryIO, wanted: int) -> int:
    """Move past that many lines, and return how many there were."""
    skipped, unfinished = 0, False
    while skipped < wanted and (chunk := file.read(CHUNK_BYTES)):
        if skipped + (found := chunk.count(b"\n")) >= wanted:
            file.seek(-len(chunk.split(b"\n", wanted - skipped)[-1]), os.SEEK_CUR)
            return wanted
        skipped, unfinished = skipped + found, not chunk.endswith(b"\n")
    return skipped + unfinished
