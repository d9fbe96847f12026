"""What servers send back, as text and images for the model."""

import base64
import json
from collections.abc import Iterable

from mcp import types

from dropstone import Image, ToolResult
from dropstone_plugins.common.images import LARGEST_IMAGE, image_type

Part = types.ContentBlock | types.TextResourceContents | types.BlobResourceContents


def tool_result(answer: types.CallToolResult) -> ToolResult:
    result = as_result(answer.content)
    if answer.structured_content is not None and not any(it.type == "text" for it in answer.content):
        result.output = f"{json.dumps(answer.structured_content, ensure_ascii=False)}\n{result.output}".strip()
    result.output, result.error = result.output or "(no output)", answer.is_error
    return result


def as_result(parts: Iterable[Part]) -> ToolResult:
    converted = [_convert(part) for part in parts]
    return ToolResult("\n".join(text for text, _ in converted), images=[image for _, image in converted if image])


def resource_line(uri: str, name: str, description: str | None) -> str:
    return f"{uri} ({name})" + (f": {description}" if description else "")


def _convert(part: Part) -> tuple[str, Image | None]:
    match part:
        case types.TextContent() | types.TextResourceContents():
            return part.text, None
        case types.ResourceLink():
            return f"Resource {resource_line(part.uri, part.name, part.description)}", None
        case types.EmbeddedResource():
            text, image = _convert(part.resource)
            return f"Resource {part.resource.uri}:\n{text}", image
        case types.BlobResourceContents():
            return _binary(part.blob, part.mime_type or "binary data")
        case _:
            return _binary(part.data, part.mime_type)


def _binary(encoded: str, label: str) -> tuple[str, Image | None]:
    """An image that a provider refuses would fail every later request, so the bytes decide and not the label."""
    try:
        data = base64.b64decode(encoded)
    except ValueError:
        return f"[{label}, not shown: it is not valid base64]", None
    if label.startswith("text/"):
        return data.decode(errors="replace"), None
    if (kind := image_type(data)) and len(data) <= LARGEST_IMAGE:
        return f"[{kind}, attached]", Image(kind, base64.b64encode(data).decode())
    return f"[{label}, {len(data):,} bytes, not shown]", None
