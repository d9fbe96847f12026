"""One question's options: filtering, the highlight and what is picked."""

from typing import NamedTuple

from dropstone import Question

SHORT_LIST = 9


class Option(NamedTuple):
    label: str
    description: str = ""
    number: str = ""  # typing it highlights the option


class Choices:
    """With `open_ended`, whatever is typed is itself on offer.

    It comes first in a short list, where "Java" does not mean "JavaScript". In a long one, typing is a search.
    """

    def __init__(self, question: Question, open_ended: bool) -> None:
        self.question, self._open_ended = question, open_ended
        self.picked: list[str] = []
        labels = question.options
        self._is_short = len(labels) <= SHORT_LIST
        numbered = self._is_short and not any(label[:1].isdigit() for label in labels)
        self._options = [Option(*it, str(n) if numbered else "") for n, it in enumerate(labels.items(), 1)]
        self.shown: list[Option] = []
        self.highlight = 0
        self.filter("")

    def filter(self, typed: str) -> None:
        typed, words = typed.strip(), typed.lower().split()
        own = [Option(label, "your answer") for label in self.picked if label not in self.question.options]
        found = [it for it in self._options + own if all(w in f"{it.label} {it.description}".lower() for w in words)]
        named = [it for it in self._options + own if typed and typed.lower() in (it.number, it.label.lower())]
        near = [it for it in found if all(word in it.label.lower() for word in words)]
        is_new = typed and self._open_ended and all(it.label != typed for it in named)
        new = [Option(typed, "your answer")] if is_new else []
        self.shown = list(dict.fromkeys(named + (new + near if self._is_short else near + new) + found))
        self.highlight = 0 if typed else self._first_picked()

    def move(self, step: int) -> None:
        self.highlight = (self.highlight + step) % max(1, len(self.shown))

    def pick(self) -> None:
        """Choose the highlighted option; where several may be chosen, toggle it."""
        if self.shown:
            label = self.shown[self.highlight].label
            if not self.question.multiple:
                self.picked = [label]
            elif label in self.picked:
                self.picked.remove(label)
            else:
                self.picked.append(label)

    def _first_picked(self) -> int:
        return next((number for number, it in enumerate(self.shown) if it.label in self.picked), 0)
