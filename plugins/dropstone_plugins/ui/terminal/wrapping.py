"""Wrapping what is typed between words. prompt_toolkit only wraps at the last column."""

import re
from bisect import bisect_right
from itertools import accumulate

from prompt_toolkit.layout.processors import Processor, Transformation, TransformationInput
from prompt_toolkit.layout.utils import explode_text_fragments
from prompt_toolkit.utils import get_cwidth

_WORD = re.compile(r"\S*\s?")


class WordWrap(Processor):
    """Pads a row with spaces where its last word would be cut. `margin` is the width of each row's prefix."""

    def __init__(self, margin: int) -> None:
        self._margin = margin

    def apply_transformation(self, line: TransformationInput) -> Transformation:
        gaps = find_gaps("".join(fragment[1] for fragment in line.fragments), max(1, line.width - self._margin))
        if not gaps:
            return Transformation(line.fragments)
        cells = list(explode_text_fragments(line.fragments))
        for start, size in reversed(gaps.items()):
            cells.insert(start, ("", " " * size))
        starts, added = list(gaps), [0, *accumulate(gaps.values())]
        return Transformation(cells, source_to_display=lambda index: index + added[bisect_right(starts, index)])


def find_gaps(text: str, width: int) -> dict[int, int]:
    """How many spaces go before each word that must start a row, by the word's place in `text`."""
    gaps, column = {}, 0
    for word in _WORD.finditer(text):
        sizes = [get_cwidth(character) for character in word[0]]
        if column < width < column + sum(sizes) and sum(sizes) <= width:
            gaps[word.start()], column = width - column, 0
        for size in sizes:
            column = size if column + size > width else column + size
    return gaps
