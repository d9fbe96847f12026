"""Between a file's bytes and the model's text, which has no BOM, no carriage returns and only valid characters."""

from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Sequence
from pathlib import Path

from dropstone import ToolError
from dropstone_plugins.tools.shared.diffs import changed_blocks, split_lines

SNIFFED_BYTES = 8192
ASCII = bytes(range(128))


def first_bytes(path: Path | str) -> bytes:
    """Enough to tell what kind of file it is; nothing if it cannot be read."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(SNIFFED_BYTES)
    except OSError:
        return b""


def is_binary(data: bytes) -> bool:
    return data.find(b"\0", 0, SNIFFED_BYTES) >= 0


def refuse_utf16(data: bytes, name: str) -> None:
    if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        raise ToolError(f"{name} is UTF-16, and this tool works in UTF-8. Use a command, such as iconv.")


def mixes_encodings(before: bytes, after: bytes) -> bool:
    """Whether UTF-8 characters were added to a file that still has bytes of another encoding."""
    if before.isascii() or len(valid := after.decode(errors="ignore").encode()) == len(after):
        return False
    return len(valid.translate(None, ASCII)) > len(before.decode(errors="ignore").encode().translate(None, ASCII))


def split_bom(data: bytes) -> tuple[bytes, bytes]:
    return (BOM_UTF8, data[len(BOM_UTF8) :]) if data.startswith(BOM_UTF8) else (b"", data)


def plain(data: bytes) -> bytes:
    """As the model reads it. The number of lines stays the same."""
    valid = data if data.isascii() else data.decode(errors="replace").encode()
    return valid.replace(b"\r\n", b"\n") if b"\r" in valid else valid


def has_bare_returns(data: bytes) -> bool:
    """Whether its lines end with a carriage return alone."""
    return b"\r" in data and b"\n" not in data


def newline_at(data: bytes, offset: int) -> bytes:
    """The ending of the line at `offset`; for a last line without one, that of the line before."""
    if (end := data.find(b"\n", offset)) < 0:
        end = data.rfind(b"\n")
    return b"\r\n" if end > 0 and data[end - 1] == ord("\r") else b"\n"


def _newline_near(lines: Sequence[bytes], number: int) -> bytes:
    """The ending for a line that is put at `number`: that of the line there, else of the one before."""
    nearby = b"".join(lines[max(number - 2, 0) : number + 1])
    return newline_at(nearby, len(nearby))


def restyled(old: bytes, new: bytes, newline: bytes) -> bytes:
    """`new` as the successor of `old`: lines that read the same keep their bytes, and others end like their neighbours.

    `newline` is for when `old` has no line ending to follow.
    """
    if (readable := plain(old)) == old:
        return new if b"\n" in old else new.replace(b"\n", newline)
    lines, parts, done = split_lines(old), [], 0
    for block in changed_blocks(readable, new):
        ending = _newline_near(lines, block.line)
        parts += [*lines[done : block.line], b"".join(block.new).replace(b"\n", ending)]
        done = block.line + len(block.old)
    return b"".join([*parts, *lines[done:]])


def rewritten(before: bytes, content: bytes) -> bytes:
    """A whole new text in the file's present style, unless it brings carriage returns of its own."""
    if not content or is_binary(before):
        return content
    (bom, old), (own_bom, new) = split_bom(before), split_bom(content)
    if b"\r\n" not in new:
        new = new.replace(b"\n", b"\r") if has_bare_returns(old) else restyled(old, new, b"\n")
    return (bom or own_bom) + new
