"""Source text, and positions in it. The protocol counts UTF-16 units from 0; the model counts characters from 1."""

import codecs
from pathlib import Path
from urllib.parse import unquote, urlsplit

from dropstone import Json, ToolError

SIZE_LIMIT = 5 * 1024 * 1024
LINE_WIDTH = 200


def read_source(path: Path) -> str | None:
    """Without a BOM, and with plain newlines. None for what is missing, unreadable, too large or not a file."""
    try:
        fit = path.is_file() and path.stat().st_size <= SIZE_LIMIT
        return path.read_text("utf-8-sig", errors="replace") if fit else None
    except OSError:
        return None


def has_bom(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(3) == codecs.BOM_UTF8


def path_of(uri: str) -> Path | None:
    """None for a server's own schemes, such as a class inside an archive."""
    parts = urlsplit(uri)
    return Path(unquote(parts.path, errors="surrogateescape")) if parts.scheme == "file" else None


def to_position(lines: list[str], line: int, character: int) -> Json:
    if line < 1 or character < 1:
        raise ToolError("This operation needs `line` and `character`, both counted from 1.")
    if line > len(lines):
        raise ToolError(f"There is no line {line}: the file has {len(lines) - (not lines[-1])}.")
    text = lines[line - 1]
    if character > len(text) + 1:
        raise ToolError(f"Line {line} has only {len(text)} characters: {excerpt(text, 1)}")
    return {"line": line - 1, "character": len(text[: character - 1].encode("utf-16-le")) // 2}


def from_position(lines: list[str], position: Json) -> tuple[int, int, str]:
    """The line and character, and the text around them."""
    line, units = position["line"], position["character"]
    if line >= len(lines):
        return line + 1, units + 1, ""
    text = lines[line]
    if not text.isascii():
        units = len(text[:units].encode("utf-16-le")[: units * 2].decode("utf-16-le", errors="ignore"))
    character = min(units, len(text)) + 1
    return line + 1, character, excerpt(text, character)


def excerpt(line: str, character: int) -> str:
    start = max(0, min(character - LINE_WIDTH // 2, len(line) - LINE_WIDTH))
    return "…" * (start > 0) + line[start : start + LINE_WIDTH].strip() + "…" * (start + LINE_WIDTH < len(line))
