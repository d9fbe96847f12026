"""The real program in a pseudo-terminal, with an emulator for a screen."""

import os
import termios
from contextlib import ExitStack, suppress

import pyte

from dropstone.testing import Call, Console, Raw
from dropstone.testing.console import PATIENCE_SECONDS
from dropstone.testing.model import chat_stream

ENTER, ESC, TAB, BACKSPACE, UP, DOWN, LEFT = "\r", "\x1b", "\t", "\x7f", "\x1b[A", "\x1b[B", "\x1b[D"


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


def usual_modes():
    """Those of a terminal that no program has touched."""
    with ExitStack() as opened:
        ends = [opened.enter_context(os.fdopen(end, "rb")) for end in os.openpty()]
        return termios.tcgetattr(ends[0])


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


class Terminal(Console):
    """The script and configuration are those that `project.prepare` last set."""

    def __init__(self, project, *words, columns=100, rows=30):
        super().__init__(project, *words, columns=columns, rows=rows)
        self.screen = ScreenWithScrollback(columns, rows)
        self._stream, self._emulated = pyte.ByteStream(self.screen), 0

    def __exit__(self, *failure):
        """Hanging up lets the program end its children."""
        self.hang_up()
        try:
            self.process.wait(PATIENCE_SECONDS)
        finally:
            super().__exit__(*failure)

    def resize(self, rows):
        self.screen.resize(rows)
        termios.tcsetwinsize(self.descriptor, (rows, self.screen.columns))

    def hang_up(self):
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), self.descriptor, inheritable=False)

    @property
    def modes(self):
        return termios.tcgetattr(self.descriptor)

    @property
    def visible(self):
        self._stream.feed(self.output[self._emulated :])
        self._emulated = len(self.output)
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
        try:
            super().until(lambda: not self._amid_frame() and condition())
        except AssertionError:
            raise AssertionError(f"Timed out on:\n{self.text[-3000:]}") from None

    def shows(self, *texts):
        self.until(lambda: all(text in self.text for text in texts))

    def idle(self):
        self.until(lambda: "Esc to stop" not in self.visible and "% context" in self.visible)

    def fill(self, text):
        self.type(text)
        self.until(lambda: text in self.input)

    def say(self, text):
        self.fill(text)
        self.type(ENTER)
        self.until(lambda: f"› {text}" not in self.input)

    def exit_status(self):
        """Once all that the program wrote has been read."""
        status = super().exit_status()
        with suppress(OSError):
            while data := os.read(self.descriptor, 65536):
                self.received(data)
        return status

    def _amid_frame(self):
        return self.output.rfind(b"\x1b[?2026h") > self.output.rfind(b"\x1b[?2026l")
