"""Finds each line of a base text in today's text, wherever it has moved."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

from skillgen.merge.layout import OPENING, Layout, has_words
from skillgen.merge.likeness import Candidates, closest, compared
from skillgen.merge.line_diff import Hunk, unchanged, unique_lines
from skillgen.merge.sections import diff_by_section, paired_sections

TELLING = 16
"""A shorter line, such as "Example:", may turn up elsewhere by chance."""
ALIKE = 0.8
"""Lines that are this much alike are two versions of one line, wherever they stand."""
ALIKE_NEARBY = 0.6
"""The same, for a line that stands about where the other stood."""


class Matching:
    """`to` gives today's place of each base line that was found, and `found` holds those places.

    A diff pairs up blanks and fences by chance. So a line is found only if it has words and stayed in its
    section, if it stands once in each text, or if unchanged lines of its section join it to such a line.
    """

    def __init__(self, base: Layout, today: Layout) -> None:
        self.base, self.today = base, today
        self.sections = paired_sections(base, today)
        self.old_sections = {there: at for at, there in self.sections.items()}
        self.hunks = diff_by_section(base, today, self.sections)
        self.unchanged = unchanged(len(base.lines), self.hunks)
        self.to: dict[int, int] = {}
        self.found: set[int] = set()
        for at, there in self.sections.items():
            if at in base.trails:
                self._find(at, there)
        for at, there in self.unchanged.items():
            if has_words(base.lines[at]):
                self._find(at, there)
        for at, there in unique_lines(base.lines, today.lines).items():
            if has_words(line := base.lines[at]) and len(line.strip()) >= TELLING:
                self._find(at, there)
        for at in range(1, len(base.lines)):
            if at - 1 in self.to and at not in base.trails:
                self._find(at, self.to[at - 1] + 1)
        for at in range(len(base.lines) - 1, 0, -1):
            if at in self.to and at not in base.trails and self.to[at] not in today.trails:
                self._find(at - 1, self.to[at] - 1)

    def _find(self, at: int, there: int) -> None:
        is_free = at not in self.to and there not in self.found and 0 <= there < len(self.today.lines)
        if is_free and self.base.lines[at] == self.today.lines[there]:
            self.to[at] = there
            self.found.add(there)

    def section(self, heading: int) -> int | None:
        """Where a section is today. The text below a title that is gone is the opening."""
        is_opening = heading == self.base.title and self.today.title is None
        return self.sections.get(heading, OPENING if is_opening else None)

    def next_old_heading(self, there: int) -> int:
        """Today's first heading below that line that the base has too, or the end of the file."""
        return self._old_headings[bisect_right(self._old_headings, there)]

    def next_unchanged(self, at: int) -> int:
        """Today's place of the first unchanged line of the base from this one on, or the end of the file."""
        index = bisect_left(self._unchanged_in_order, (at, 0))
        return self._unchanged_in_order[index][1]

    @cached_property
    def _old_headings(self) -> list[int]:
        return [*sorted(self.old_sections), len(self.today.lines)]

    @cached_property
    def _unchanged_in_order(self) -> list[tuple[int, int]]:
        return [*self.unchanged.items(), (len(self.base.lines), len(self.today.lines))]

    def together(self, start: int, end: int) -> int | None:
        """Where these lines start today, if they still follow each other unchanged."""
        there = self.to.get(start)
        if there is None or any(self.to.get(at) != there + at - start for at in range(start, end)):
            return None
        return there

    def with_neighbours(self, hunk: Hunk) -> Hunk | None:
        """The hunk in today's lines, if the nearest words on both sides of it moved along with it."""
        start, end = self.base.filled_above(hunk.start), self.base.filled_from(hunk.end)
        if (there := self.together(start, end + 1)) is None:
            return None
        return Hunk(hunk.start + there - start, hunk.end + there - start, hunk.new)

    def reworded(self, line: str, among: range, likeness: float) -> int | None:
        """The new line that is most like this one, if any has that `likeness` (0 to 1)."""
        return closest(line, self.today.lines, self._new.worth_comparing(line, [among]), likeness)

    def version_of(self, at: int, among: Sequence[range], likeness: float) -> int | None:
        """Today's rewording of a base line. A line that is more like another lost line is that one's.

        It is never a heading, which is known by its section, since to remove one moves the lines below it.
        """
        old, new = self.base.lines, self.today.lines
        there = closest(old[at], new, self._new_text.worth_comparing(old[at], among), likeness)
        if there is None:
            return None
        origin = closest(new[there], old, [at, *self._lost_like(there)], likeness)
        return there if origin is None or compared(old[origin]) == compared(old[at]) else None

    def rewords_a_lost_line(self, there: int) -> bool:
        lost = (self.base.lines[at] for at in self._lost_like(there))
        return any(self.reworded(line, range(there, there + 1), ALIKE) is not None for line in lost)

    def _lost_like(self, there: int) -> list[int]:
        return self._lost.worth_comparing(self.today.lines[there], [range(len(self.base.lines))])

    def rival_of(self, line: str, among: range) -> int | None:
        """A new line that is nearly this new line of the user's, or that starts with all of its words."""
        # Short lines are alike by chance.
        likeness = ALIKE if len(line.strip()) >= TELLING else 0.9
        if (alike := self.reworded(line, among, likeness)) is not None:
            return alike
        words = re.findall(r"\w+", line.casefold())
        new = self._new.worth_comparing(line, [among])
        lines = ((at, re.findall(r"\w+", self.today.lines[at].casefold())) for at in new)
        return next((at for at, theirs in lines if theirs[: len(words)] == words), None)

    @cached_property
    def staying(self) -> set[int]:
        """The base's sections that were neither removed nor moved."""
        base, hunks = self.base, set(self.hunks)
        return {OPENING, *(it for it in base.trails if Hunk(it, base.next_heading(it), ()) not in hunks)}

    @cached_property
    def spans(self) -> list[tuple[range, range]]:
        """For each hunk: its lines in the base, and in today's text."""
        shifts = accumulate((it.growth for it in self.hunks), initial=0)
        return [
            (range(it.start, it.end), range(it.start + shift, it.start + shift + len(it.new)))
            for it, shift in zip(self.hunks, shifts, strict=False)
        ]

    @cached_property
    def moved(self) -> set[str]:
        """The lines with words that were found at another place."""
        lines = (self.base.lines[at] for at in self.to if at not in self.unchanged)
        return set(filter(has_words, lines))

    @cached_property
    def _lost(self) -> Candidates:
        """The base's lines with words that were not found."""
        lines = self.base.lines
        return Candidates(lines, (at for at, it in enumerate(lines) if at not in self.to and has_words(it)))

    @cached_property
    def _new(self) -> Candidates:
        """Today's lines that are none of the base's."""
        lines = self.today.lines
        return Candidates(lines, (at for at in range(len(lines)) if at not in self.found))

    @cached_property
    def _new_text(self) -> Candidates:
        return Candidates(self.today.lines, (at for at in self._new.places if at not in self.today.trails))

    @cached_property
    def with_new_subsections(self) -> set[int | None]:
        """The base's sections below which today's text has a new one."""
        new = (it for it in self.today.trails if it not in self.old_sections)
        return {self.old_sections.get(parent) for it in new for parent in self.today.parents(it)}
