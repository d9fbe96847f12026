"""Fuzz the terminal's Markdown stream and diff reader: `python -m tests.fuzz.terminal -max_total_time=60`."""

import re
import sys

import atheris

with atheris.instrument_imports(include=["dropstone_plugins"]):
    from dropstone_plugins.common.text import printable
    from dropstone_plugins.ui.terminal import diffs
    from dropstone_plugins.ui.terminal.markdown import MarkdownStream
    from dropstone_plugins.ui.terminal.paint import Painter

OWN_STYLES = re.compile(r"\x1b\[[\d;]*m")


def check(data):
    source = atheris.FuzzedDataProvider(data)
    painter, size = Painter(source.ConsumeIntInRange(1, 120)), source.ConsumeIntInRange(1, 2000)
    repeats = source.PickValueInList([1, 1, 1, 20])
    text = source.ConsumeBytes(len(data)).decode(errors="surrogateescape") * repeats
    stream, rows = MarkdownStream(painter), []
    for start in range(0, len(text), size):
        rows += stream.feed(text[start : start + size])
    preview, ending = stream.preview(), list(stream.close())
    assert preview == ending
    for row in (*rows, *ending, *diffs.draw(painter, diffs.parse(text))):
        assert printable(row) == OWN_STYLES.sub("", row) and "\n" not in row


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
