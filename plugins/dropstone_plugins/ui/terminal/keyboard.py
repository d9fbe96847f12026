"""Reading keys: when the last one came, and which of them are really a paste."""

import re
import select
import sys
import time

from prompt_toolkit.input.vt100 import Vt100Input
from prompt_toolkit.key_binding import KeyPress
from prompt_toolkit.keys import Keys

from dropstone_plugins.ui.terminal.application import inside_marked_paste

PASTE_GAP_SECONDS = 0.05
BURST = 256  # more characters than anyone types between two reads
_TWO_LINES = re.compile(r"[^\r\n][\r\n]+[^\r\n]")
_PLAIN_TEXT = re.compile(r"[^\x00-\x08\x0b\x0c\x0e-\x1f\x7f]+")


class Keyboard(Vt100Input):
    """Where the terminal does not mark pastes, lines that arrive together count as one, so none of them submits."""

    def __init__(self) -> None:
        super().__init__(sys.stdin)
        self._last_key = self._last_paste = 0.0

    @property
    def idle_seconds(self) -> float:
        return 0 if self._has_input(0) else time.monotonic() - self._last_key

    def read_keys(self) -> list[KeyPress]:
        text = self._read_burst()
        self._last_key = time.monotonic()
        continues = self._last_key - self._last_paste < PASTE_GAP_SECONDS
        pasted = continues or len(text) >= BURST or _TWO_LINES.search(text)
        if pasted and _PLAIN_TEXT.fullmatch(text) and not inside_marked_paste(self.vt100_parser):
            self._last_paste = self._last_key
            return [*self.flush_keys(), KeyPress(Keys.BracketedPaste, text)]
        self.vt100_parser.feed(text)
        return super().read_keys()

    def _read_burst(self) -> str:
        """A large paste comes in pieces. Parsed one by one, they would be slow and might each get a label."""
        pieces = [self.stdin_reader.read()]
        pause = PASTE_GAP_SECONDS if len(pieces[0]) >= BURST else 0
        while pieces[-1] and self._has_input(pause):
            pieces.append(self.stdin_reader.read())
        return "".join(pieces)

    def _has_input(self, seconds: float) -> bool:
        return bool(select.select([self.fileno()], [], [], seconds)[0])
