"""Large pastes, which the input and the transcript show as a short label."""

import re
import zlib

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
