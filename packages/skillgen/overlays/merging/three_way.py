"""Carries changes that were made to a base text over to today's text."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Literal

from skillgen.files.line_diff import Hunk, Lines, diff, patched
from skillgen.markdown.layout import body_start
from skillgen.markdown.text import is_markdown
from skillgen.model.skill import SKILL_FILE
from skillgen.overlays.merging.fields import place_fields
from skillgen.overlays.merging.follow import Follower
from skillgen.overlays.merging.matching import Matching
from skillgen.overlays.merging.placed import Clash, Placed, in_order, joined

Kind = Literal["page", "markdown", "text"]
"""A page is Markdown whose frontmatter is merged field by field. Any other text may be code."""


def kind_of(name: str) -> Kind:
    if name == SKILL_FILE:
        return "page"
    return "markdown" if is_markdown(name) else "text"


def merge(base: Lines, mine: Lines, today: Lines, kind: Kind) -> list[Placed]:
    return in_order(today, _Merger(base, today, kind).place(diff(base, mine)))


def with_changes(text: Lines, before: Lines, after: Lines, kind: Kind = "markdown") -> list[str]:
    """`text`, changed as `before` was changed into `after`. Where they clash, the change wins."""
    return joined(text, merge(before, after, text, kind))


class _Merger:
    def __init__(self, base: Lines, today: Lines, kind: Kind) -> None:
        self.base, self.today, self.kind = base, today, kind
        self.theirs = diff(base, today)
        self.starts, self.ends = [it.start for it in self.theirs], [it.end for it in self.theirs]
        self.shifts = [0, *accumulate(it.growth for it in self.theirs)]
        """How far lines have moved, below each number of upstream's hunks."""

    @cached_property
    def matching(self) -> Matching:
        return Matching(self.base, self.today, self.theirs)

    @cached_property
    def follower(self) -> Follower:
        return Follower(self.matching)

    def place(self, hunks: Sequence[Hunk]) -> list[Placed]:
        """`hunks` are in order. A change that today's text has already gives nothing."""
        placed: list[Placed] = []
        if self.kind == "page" and (start := body_start(self.base)) and body_start(self.today):
            if in_head := [it for it in hunks if it.start > 0 and it.end < start]:
                placed += place_fields(self.base, patched(self.base, in_head), self.today)
            hunks = [it for it in hunks if it not in in_head]
        for group, first, last in self._groups(hunks):
            if first == last:
                (hunk,) = group
                shift = self.shifts[first]
                placed.append(Placed(Hunk(hunk.start + shift, hunk.end + shift, hunk.new)))
            else:
                placed += self._contested(group, first, last)
        return placed

    def _groups(self, hunks: Sequence[Hunk]) -> Iterator[tuple[list[Hunk], int, int]]:
        """Hunks that are joined by those of upstream that they touch, with the range of upstream's."""
        group: list[Hunk] = []
        first = last = 0
        for hunk in hunks:
            touched = bisect_left(self.ends, hunk.start), bisect_right(self.starts, hunk.end)
            if group and touched[0] < last:
                group, last = [*group, hunk], touched[1]
                continue
            if group:
                yield group, first, last
            group, (first, last) = [hunk], touched
        if group:
            yield group, first, last

    def _contested(self, group: list[Hunk], first: int, last: int) -> list[Placed]:
        """Where git stops, unless both sides gave the stretch the same text."""
        start, end = min(group[0].start, self.starts[first]), max(group[-1].end, self.ends[last - 1])
        mine = tuple(patched(self.base, group, start, end))
        region = Hunk(start + self.shifts[first], end + self.shifts[last], mine)
        theirs = self.today[region.start : region.end]
        if tuple(theirs) == mine:
            return []
        if self.kind != "text":
            return [it for hunk in group if (it := self.follower.place(hunk, range(start, end), region))]
        moved = [self.matching.with_neighbours(hunk) for hunk in group]
        if all(moved):
            return [Placed(hunk) for hunk in moved if hunk]
        return [Placed(region, Clash(self.base[start:end], mine, theirs))]
