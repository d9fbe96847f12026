"""Read a prompt from the editor: its text, files and images."""

import base64
from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote, urlsplit

from acp import schema

from dropstone import ConfigError, Image, Notice
from dropstone_plugins.common.images import LARGEST_IMAGE, image_type

TEXT_LIMIT = 10 * 1024 * 1024


class Prompt:
    """The editor's blocks, all checked before any is stored: a bad image would fail every later request."""

    def __init__(self, blocks: Sequence[Any]) -> None:
        self.text, self.typed = "", ""
        self.images: list[Image] = []
        self.paths: list[str] = []
        self.notices: list[Notice] = []
        for block in blocks:
            self._add(block)
        self.text = self.text.strip()
        if not self.text and not self.images:
            raise ConfigError("The prompt is empty.")
        if len(self.text) + sum(len(it.text) for it in self.notices) > TEXT_LIMIT:
            raise ConfigError("The prompt is larger than 10 MiB. Name the file, and the agent will read it in parts.")

    def opens_with(self, mark: str) -> bool:
        """Only if the user typed it: an attached folder may be named /export."""
        return self.text.startswith(mark) and self.typed.split()[:1] == self.text.split()[:1]

    def _add(self, block: Any) -> None:
        match block:
            case schema.TextContentBlock():
                self.typed += f"{block.text}\n"
                self._write(block.text)
            case schema.ImageContentBlock():
                self.images.append(_image(block.data))
            case schema.ResourceContentBlock():
                self.paths += filter(None, [_local_path(block.uri)])
                self._write(_name(block.uri))
            case schema.EmbeddedResourceContentBlock(resource=schema.TextResourceContents() as resource):
                self.notices.append(Notice(f"The user attached {_name(resource.uri)}:\n{resource.text}"))
                self._write(_name(resource.uri))
            case schema.EmbeddedResourceContentBlock(resource=schema.BlobResourceContents() as resource):
                self.images.append(_image(resource.blob))
            case _:
                raise ConfigError(f"A prompt can hold text, files and images, but not {block.type}.")

    def _write(self, text: str) -> None:
        touching = self.text[-1:].strip() and text[:1].strip()
        self.text += f" {text}" if touching else text


def _local_path(uri: str) -> str:
    try:
        parts = urlsplit(uri)
    except ValueError:
        return ""
    return unquote(parts.path) if parts.scheme == "file" and parts.netloc in ("", "localhost") else ""


def _name(uri: str) -> str:
    path = _local_path(uri)
    lines = uri.partition("#")[2]
    return (f"{path}#{lines}" if lines else path) if path else uri


def _image(data: str) -> Image:
    try:
        content = base64.b64decode(data)
    except ValueError:
        content = b""
    if not (media_type := image_type(content)):
        raise ConfigError("An attachment is neither text nor a PNG, JPEG, GIF or WebP image.")
    if len(content) > LARGEST_IMAGE:
        raise ConfigError(f"An image has {len(content):,} bytes, over {LARGEST_IMAGE:,}. Scale it down.")
    return Image(media_type, base64.b64encode(content).decode())
