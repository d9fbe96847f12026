"""Plain lines to and from the user, for commands and for the moments before a UI starts."""

import os
import sys
import termios

import anyio

from dropstone_plugins.common.text import printable


def say(text: str = "", end: str = "\n") -> None:
    print(printable(text), end=end, flush=True)


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


async def ask_line(prompt: str, secret: bool = False) -> str:
    """One line from standard input; empty at its end. On a terminal, keys typed before the prompt do not count."""
    if not sys.stdin.isatty():
        return sys.stdin.readline().strip()
    saved, modes = termios.tcgetattr(0), termios.tcgetattr(0)
    if secret:
        modes[3] = modes[3] & ~termios.ECHO | termios.ECHONL
    termios.tcsetattr(0, termios.TCSAFLUSH, modes)
    try:
        say(prompt, end="")
        await anyio.wait_readable(0)
        return os.read(0, 65536).decode(errors="replace").strip()
    finally:
        termios.tcsetattr(0, termios.TCSANOW, saved)
