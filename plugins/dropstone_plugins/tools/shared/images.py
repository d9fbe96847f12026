"""The images that every provider accepts."""

import re

LARGEST_IMAGE = 3_750_000  # 5 MB in base64, the least that a provider accepts.
_SIGNATURE = rb"(?s)(?P<png>\x89PNG\r\n\x1a\n)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8[79]a)|(?P<webp>RIFF....WEBP)"


def image_type(start: bytes) -> str | None:
    """The media type, by the first bytes: a provider refuses the whole request for a mislabelled image."""
    signature = re.match(_SIGNATURE, start)
    return f"image/{signature.lastgroup}" if signature and b"\0" in start else None
