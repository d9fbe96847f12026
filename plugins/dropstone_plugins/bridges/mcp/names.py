"""Names that every provider accepts, for tools and for their arguments."""

import re
import zlib
from collections.abc import Container

from dropstone import Json

LENGTH = 64


def legal(text: str) -> str:
    name = re.sub(r"[^A-Za-z0-9_-]", "_", text)
    return name if re.match(r"[A-Za-z_]", name) else f"_{name}"


def unique_name(wanted: str, taken: Container[str]) -> str:
    """A legal name as near to `wanted` as is free. The start is kept, because rules match on it."""
    name, checksum = legal(wanted), 0
    while len(name) > LENGTH or name in taken:
        checksum = zlib.crc32(wanted.encode(errors="replace") + b".", checksum)
        name = f"{legal(wanted)[: LENGTH - 9]}_{checksum:08x}"
    return name


def with_legal_arguments(schema: Json) -> tuple[Json, dict[str, str]]:
    """The schema with arguments such as `filter[name]` renamed, and the original of each new name."""
    taken, renamed = set(schema["properties"]), {}
    for name in schema["properties"]:
        if not re.fullmatch(r"[A-Za-z0-9_.-]{1,64}", name):
            renamed[name] = unique_name(name, taken)
            taken.add(renamed[name])
    changed: Json = {"properties": {renamed.get(name, name): it for name, it in schema["properties"].items()}}
    if "required" in schema:
        changed["required"] = [renamed.get(name, name) for name in schema["required"]]
    return schema | changed, {new: old for old, new in renamed.items()}
