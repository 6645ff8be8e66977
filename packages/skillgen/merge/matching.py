"""Finds each line of a base text in today's text, wherever it has moved."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from itertools import islice

from skillgen.markdown.text import looks_like_fence
from skillgen.merge.line_diff import Hunk, Lines

TELLING = 16
"""A shorter line, such as "Example:", may turn up elsewhere by chance."""
_COMPARED_LINES, _COMPARED_CHARS = 2000, 300


def has_words(line: str) -> bool:
    return bool(re.search(r"\w", line)) and not looks_like_fence(line)


class Matching:
    """`to` gives today's place of each base line that was found, and `found` holds those places.

    A diff pairs up blanks and fences by chance. So a line is found only if it stands once in each text, or
    if unchanged lines join it to such a line.
    """

    def __init__(self, base: Lines, today: Lines, theirs: Sequence[Hunk]) -> None:
        self.base, self.today = base, today
        changed = {at for hunk in theirs for at in range(hunk.start, hunk.end)}
        before, now = Counter(base), Counter(today)
        places = {line: at for at, line in enumerate(today)}
        self.to = {
            at: places[line]
            for at, line in enumerate(base)
            if before[line] == now[line] == 1
            and has_words(line)
            and (at not in changed or len(line.strip()) >= TELLING or line.startswith("#"))
        }
        self.found = set(self.to.values())
        for step, order in ((1, range(len(base))), (-1, range(len(base) - 1, -1, -1))):
            for at in order:
                if at not in self.to and at - step in self.to:
                    there = self.to[at - step] + step
                    if 0 <= there < len(today) and there not in self.found and today[there] == base[at]:
                        self.to[at] = there
                        self.found.add(there)

    def together(self, start: int, end: int) -> int | None:
        """Where these lines start today, if they still follow each other unchanged."""
        there = self.to.get(start)
        if there is None or any(self.to.get(at) != there + at - start for at in range(start, end)):
            return None
        return there

    def with_neighbours(self, hunk: Hunk) -> Hunk | None:
        """The hunk in today's lines, if the nearest words on both sides of it moved along with it."""
        start = next((at for at in range(hunk.start - 1, -1, -1) if not self.base[at].isspace()), None)
        end = next((at for at in range(hunk.end, len(self.base)) if not self.base[at].isspace()), None)
        if start is None or end is None or (there := self.together(start, end + 1)) is None:
            return None
        return Hunk(hunk.start + there - start, hunk.end + there - start, hunk.new)

    def reworded(self, line: str, among: Iterable[int], likeness: float) -> int | None:
        """The new line that is most like this one, if any has that `likeness` (0 to 1)."""
        new = islice((at for at in among if at not in self.found), _COMPARED_LINES)
        places = {self.today[at].strip()[:_COMPARED_CHARS]: at for at in new}
        return next(
            (places[it] for it in get_close_matches(line.strip()[:_COMPARED_CHARS], places, 1, likeness)),
            None,
        )
