"""Shorten a text by leaving out its middle."""


def excerpt(text: str, max_bytes: int, max_lines: int | None = None, note: str = "") -> str:
    """`text` if it fits; otherwise its start and end around a line that says what is missing, within both limits."""
    data = text.encode(errors="replace")
    max_lines = max_lines or max_bytes
    if len(data) <= max_bytes and data.count(b"\n", 0, -1) < max_lines:
        return text
    half, lines = max(0, max_bytes - len(note.encode(errors="replace")) - 50) // 2, max(1, max_lines // 2 - 1)
    head = b"\n".join(data[:half].split(b"\n", lines)[:-1]) or data[:half].partition(b"\n")[0]
    end = data[len(data) - half :]
    tail = b"\n".join(end.rsplit(b"\n", lines)[1:]) or end.rstrip(b"\n").rpartition(b"\n")[2]
    missing = len(data) - len(head) - len(tail)
    return f"{head.decode(errors='ignore')}\n[{missing:,} bytes left out.{note}]\n{tail.decode(errors='ignore')}"
