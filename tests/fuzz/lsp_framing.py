"""Fuzz the reader of language servers' output: `python tests/fuzz/lsp_framing.py -max_total_time=60`."""

import sys

import atheris

with atheris.instrument_imports(include=["dropstone_plugins.bridges.lsp.framing"]):
    from dropstone_plugins.bridges.lsp.framing import Frames


def read(*chunks):
    frames = Frames()
    try:
        return repr([message for chunk in chunks for message in frames.feed(chunk)])
    except ValueError:
        return None


def check(data):
    for stream in (data, b"Content-Length: " + data, b"Content-Length: %d\r\n\r\n%s" % (len(data), data)):
        middle = len(stream) // 2
        assert read(stream) == read(stream[:middle], stream[middle:])


atheris.Setup(sys.argv, check)
atheris.Fuzz()
