"""Large pastes, which the input and the transcript show as a short label."""

import re
import zlib

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document

LABEL = re.compile(r"\[Pasted [\d,]+ (?:lines|characters) #[0-9a-f]{4}\]")
MOST_LINES, MOST_CHARACTERS = 8, 1000


class Pastes(dict[str, str]):
    """Each paste by its label."""

    def fold(self, text: str) -> str:
        """A label for `text` if it is large; otherwise the text."""
        lines = text.rstrip("\n").count("\n") + 1
        if lines <= MOST_LINES and len(text) <= MOST_CHARACTERS:
            return text
        size = f"{lines:,} lines" if lines > 1 else f"{len(text):,} characters"
        label = f"[Pasted {size} #{zlib.crc32(text.encode(errors='replace')) & 0xFFFF:04x}]"
        self[label] = text
        return label

    def expand(self, text: str) -> str:
        return LABEL.sub(lambda label: self.get(label[0], label[0]), text)

    def collapse(self, text: str) -> str:
        for label, pasted in sorted(self.items(), key=lambda it: -len(it[1])):
            text = text.replace(pasted, label)
        return text

    def used_in(self, text: str) -> dict[str, str]:
        return {label: self[label] for label in LABEL.findall(text) if label in self}


class WholeLabels:
    """Makes a label act as one character. With a letter more or less, it would be sent in place of its paste."""

    def __init__(self, buffer: Buffer) -> None:
        self.text, self._cursor = "", 0  # before the change
        buffer.on_text_changed += self._delete_the_rest
        buffer.on_cursor_position_changed += self._step_over

    def _delete_the_rest(self, buffer: Buffer) -> None:
        before, self.text, start = self.text, buffer.text, buffer.cursor_position
        end = start + len(before) - len(buffer.text)
        if start < end and before[:start] + before[end:] == buffer.text:
            start, end = _label_around(before, start)[0], _label_around(before, end)[1]
            buffer.document = Document(before[:start] + before[end:], start)

    def _step_over(self, buffer: Buffer) -> None:
        start, end = _label_around(buffer.text, buffer.cursor_position)
        buffer.cursor_position = self._cursor = start if self._cursor >= end else end


def _label_around(text: str, place: int) -> tuple[int, int]:
    """The ends of the label that `place` is inside, else `place` twice."""
    start = text.rfind("[", 0, place)
    label = LABEL.match(text, start) if start >= 0 else None
    return label.span() if label and place < label.end() else (place, place)
