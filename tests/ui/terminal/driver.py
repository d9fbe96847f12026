"""The real program in a pseudo-terminal, with an emulator for a screen."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import time
from contextlib import suppress

import pyte

from dropstone.testing import Call, Raw
from dropstone.testing.model import chat_stream

ENTER, ESC, TAB, BACKSPACE, UP, DOWN, LEFT = "\r", "\x1b", "\t", "\x7f", "\x1b[A", "\x1b[B", "\x1b[D"
DEADLINE = 60


def ctrl(letter):
    return chr(ord(letter) & 0x1F)


def pasted(text):
    return f"\x1b[200~{text}\x1b[201~"


def streamed(*pieces, pause=0.0, finish="stop"):
    deltas = [piece if isinstance(piece, dict) else {"content": piece} for piece in pieces]
    return Raw(chat_stream(deltas, finish), pause=pause)


def gate(name="gate", then=""):
    """A command that says it has begun and runs until the file `name` exists."""
    return Call("bash", command=f"echo $$ > pid; echo be''gun; until [ -e {name} ]; do sleep 0.02; done; {then}")


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True, check=False).stdout
    return bool(state.strip()) and not state.strip().startswith("Z")


class ScreenWithScrollback(pyte.Screen):
    def __init__(self, columns, lines):
        super().__init__(columns, lines)
        self.scrollback = []

    def index(self):
        if self.cursor.y == self.lines - 1:
            self.scrollback.append(self.row(0))
        super().index()

    def row(self, y):
        return "".join(self.buffer[y][x].data for x in range(self.columns)).rstrip()


class Terminal:
    """Use it in a `with`. The script and configuration are those that `project.prepare` last set."""

    def __init__(self, project, *words, columns=100, rows=30, env=None):
        self.screen, self.raw = ScreenWithScrollback(columns, rows), bytearray()
        self._stream, self._emulated = pyte.ByteStream(self.screen), 0
        self.fd, self.device = pty.openpty()
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
        self.modes_before = termios.tcgetattr(self.device)
        self.process = subprocess.Popen(
            [*project.program, *words],
            cwd=project.path,
            env=project.env | (env or {}),
            **dict.fromkeys(("stdin", "stdout", "stderr"), self.device),
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),  # noqa: PLW1509
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.hang_up()
        try:
            self.process.wait(DEADLINE)
        finally:
            self.process.kill()
            os.close(self.device)

    def hang_up(self):
        fd, self.fd = self.fd, None
        if fd is not None:
            os.close(fd)

    def read(self, timeout=0.01):
        """Take what the program has written, and say whether there was any."""
        if self.fd is None:
            time.sleep(timeout)
        elif select.select([self.fd], [], [], timeout)[0]:
            with suppress(OSError):
                self.raw += os.read(self.fd, 1 << 16)
                return True
        return False

    @property
    def visible(self):
        self._stream.feed(bytes(self.raw[self._emulated :]))
        self._emulated = len(self.raw)
        return "\n".join(self.screen.row(y) for y in range(self.screen.lines)).rstrip()

    @property
    def text(self):
        """The scrollback and the screen."""
        visible = self.visible
        return "\n".join([*self.screen.scrollback, visible])

    @property
    def input(self):
        """What is between the last two rules."""
        parts = f"\n{self.visible}\n".split("\n" + "─" * self.screen.columns + "\n")
        return parts[-2] if len(parts) > 2 else ""

    def cell(self, text):
        """The first cell of the last place on the screen that shows `text`."""
        y, row = [(y, row) for y, row in enumerate(self.visible.split("\n")) if text in row][-1]
        return self.screen.buffer[y][row.index(text)]

    def until(self, condition):
        deadline = time.monotonic() + DEADLINE
        while self._amid_frame() or not condition():
            assert time.monotonic() < deadline, f"timed out on:\n{self.text[-3000:]}"
            self.read()

    def shows(self, *texts):
        self.until(lambda: all(text in self.text for text in texts))

    def idle(self):
        self.until(lambda: "Esc to stop" not in self.visible and "% context" in self.visible)

    def press(self, keys):
        data = keys.encode()
        while data:
            data = data[os.write(self.fd, data[:1024]) :]
            self.read(0)

    def type(self, text):
        self.press(text)
        self.until(lambda: text in self.input)

    def say(self, text):
        self.type(text)
        self.press(ENTER)
        self.until(lambda: f"› {text}" not in self.input)

    def status(self):
        self.until(lambda: self.process.poll() is not None)
        while self.read(0):
            continue
        return self.process.returncode

    def _amid_frame(self):
        return self.raw.rfind(b"\x1b[?2026h") > self.raw.rfind(b"\x1b[?2026l")
