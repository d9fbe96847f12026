"""Reading keys: when the last one came, and which of them are really a paste."""

import select
import sys
import time

from prompt_toolkit.input.vt100 import Vt100Input
from prompt_toolkit.key_binding import KeyPress
from prompt_toolkit.keys import Keys

PASTE_GAP_SECONDS = 0.05


class Keyboard(Vt100Input):
    """Where the terminal does not mark pastes, lines that arrive together count as one, so none of them submits."""

    def __init__(self) -> None:
        super().__init__(sys.stdin)
        self._last_key = self._last_paste = 0.0

    @property
    def idle_seconds(self) -> float:
        unread = select.select([self.fileno()], [], [], 0)[0]
        return 0 if unread else time.monotonic() - self._last_key

    def read_keys(self) -> list[KeyPress]:
        self.vt100_parser.feed("".join(iter(self.stdin_reader.read, "")))  # all that has arrived, not 1 KiB of it
        keys = super().read_keys()
        self._last_key = time.monotonic()
        text = "".join(key.data for key in keys)
        continues = self._last_key - self._last_paste < PASTE_GAP_SECONDS
        if keys and all(map(_is_text, keys)) and (continues or "\r" in text.strip("\r")):
            self._last_paste = self._last_key
            return [KeyPress(Keys.BracketedPaste, text)]
        return keys


def _is_text(key: KeyPress) -> bool:
    return not isinstance(key.key, Keys) or key.key in (Keys.ControlM, Keys.ControlJ, Keys.ControlI)
