"""A response's body as the model reads it: Markdown, text or an image."""

import base64
import codecs
import re

from dropstone import Image, ToolError, ToolResult
from dropstone_plugins.common.http import httpx
from dropstone_plugins.common.images import LARGEST_IMAGE, image_type

HEAD_BYTES = 4096
HTML_TYPES = ("text/html", "application/xhtml+xml")
BINARY_TYPES = ("application/pdf", "audio/", "video/", "font/")  # Some of these start with no zero byte.
BOMS = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
# The web reads these labels as their supersets.
WIDER = {"ascii": "cp1252", "iso8859-1": "cp1252", "gb2312": "gb18030", "shift_jis": "cp932", "euc_kr": "cp949"}
# Labels in common use that Python knows by another name.
ALIASES = {"windows-31j": "cp932", "x-sjis": "cp932", "windows-874": "cp874", "x-gbk": "gbk", "iso-8859-8-i": "hebrew"}
_DECLARED = re.compile(rb"""(?:<meta\s[^>]{0,200}?charset|<\?xml\s[^>]{0,200}?encoding)\s*=\s*["']?([\w-]+)""", re.I)


def present(response: httpx.Response, body: bytes, form: str) -> ToolResult:
    kind = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    if (media_type := image_type(body)) and b"\0" in body[:HEAD_BYTES]:
        return _image(media_type, body)
    is_html = kind in HTML_TYPES or (not kind and body.lstrip()[:14].lower().startswith((b"<!doctype html", b"<html")))
    text = _decode(body, response.charset_encoding, is_markup=is_html or kind.endswith("xml"))
    if kind.startswith(BINARY_TYPES) or "\0" in text[:HEAD_BYTES]:
        raise ToolError(f"This is a binary file ({kind or 'of no stated type'}, {len(body):,} bytes), not text.")
    if is_html and form != "html":
        text = _convert(text, str(response.url.copy_with(userinfo=b"")), form)
    empty = "The page has no text. It may need JavaScript." if is_html and body else "The response is empty."
    return ToolResult(text if text.strip() else empty, display={"summary": f"{len(body):,} bytes"})


def _image(media_type: str, body: bytes) -> ToolResult:
    if len(body) > LARGEST_IMAGE:
        raise ToolError(f"This is an image of {len(body):,} bytes, and models take at most {LARGEST_IMAGE:,}.")
    image = Image(media_type, base64.b64encode(body).decode())
    return ToolResult("The image is attached.", images=[image], display={"summary": "image"})


def _decode(body: bytes, header: str | None, is_markup: bool) -> str:
    """As a browser does: by the BOM, else the header, else the document's own declaration, else as UTF-8."""
    marked = next((name for bom, name in BOMS.items() if body.startswith(bom)), None)
    declared = _DECLARED.search(body, 0, HEAD_BYTES) if is_markup else None
    # A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    label = declared[1].decode() if declared and declared[1].lower() != b"utf-16" else "utf-8"
    label = (marked or header or label).lower()
    try:
        name = codecs.lookup(ALIASES.get(label, label)).name
        return body.decode(WIDER.get(name, name), errors="replace")
    except (LookupError, ValueError):
        return body.decode(errors="replace")


def _convert(html: str, url: str, form: str) -> str:
    from html_to_markdown import ConversionOptions, PreprocessingOptions, convert

    options = ConversionOptions(
        output_format="plain" if form == "text" else "markdown",
        base_url=url,
        extract_metadata=False,
        compact_tables=True,
        inline_data_media="alt_text_only",
        hidden_content="reachable",  # the other tabs of a code sample
        # The library's own clean-up also drops headings in <header>, notes in <aside> and pages inside one <form>.
        preprocessing=PreprocessingOptions(enabled=False),
        exclude_selectors=["nav"],
    )
    result = convert(html, options)
    return "\n".join([(result.content or "").strip(), *(f"[{it.message}]" for it in result.warnings[:1])])
