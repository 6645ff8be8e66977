"""Finds the line that is most like another, in a time that does not grow with the text."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from functools import cached_property
from heapq import nlargest

from skillgen.merge.line_diff import Lines

_FEW, _LIKELIEST, _COMPARED_CHARS = 50, 5, 300
_WORD = re.compile(r"[0-9a-z]+|\w(?=(\w))")


class Candidates:
    """Some lines of a text, by their places in order."""

    def __init__(self, lines: Lines, places: Iterable[int]) -> None:
        self.lines, self.places = lines, list(places)

    def worth_comparing(self, line: str, among: Sequence[range]) -> list[int]:
        """All that lie in those ranges, if they are few. Of more, those that share its rarest words."""
        cuts = [(bisect_left(self.places, it.start), bisect_left(self.places, it.stop)) for it in among]
        first = [at for start, end in cuts for at in self.places[start : min(end, start + _FEW + 1)]]
        if len(first) <= _FEW:
            return first
        scores: dict[int, float] = dict.fromkeys(first[:_LIKELIEST], 0)
        for word in _words(line):
            places = self._by_word.get(word, [])
            for lines in among:
                start, end = bisect_left(places, lines.start), bisect_left(places, lines.stop)
                for at in places[start : min(end, start + _FEW)]:
                    scores[at] = scores.get(at, 0) + 1 / len(places)
        return sorted(nlargest(_LIKELIEST, scores, key=scores.__getitem__))

    @cached_property
    def _by_word(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for at in self.places:
            for word in _words(self.lines[at]):
                places[word].append(at)
        return places


def closest(line: str, lines: Lines, places: Iterable[int], likeness: float) -> int | None:
    """The place of the line that is most like this one, if any has that `likeness` (0 to 1)."""
    by_text = {compared(lines[at]): at for at in places}
    return next((by_text[it] for it in get_close_matches(compared(line), by_text, 1, likeness)), None)


def compared(line: str) -> str:
    return line.strip()[:_COMPARED_CHARS]


def _words(line: str) -> Iterable[str]:
    """Other scripts count by pairs of letters, since some put no spaces between words."""
    return dict.fromkeys(it[0] + (it[1] or "") for it in _WORD.finditer(compared(line).casefold()))
