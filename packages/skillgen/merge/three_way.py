"""Carries changes that were made to a base text over to today's text, and words each clash."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import accumulate
from typing import Literal

from skillgen.markdown.outline import label
from skillgen.markdown.text import is_markdown
from skillgen.merge.fields import field_ranges, place_fields
from skillgen.merge.follow import Follower
from skillgen.merge.layout import Layout, body_start
from skillgen.merge.line_diff import Hunk, Lines, diff, patched
from skillgen.merge.matching import Matching
from skillgen.merge.placed import Clash, Placed, in_order, joined
from skillgen.model.skill import SKILL_FILE

Kind = Literal["page", "markdown", "text"]
"""A page is Markdown whose frontmatter is merged field by field. Any other text may be code."""

_MOST_LINES = 20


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


def clashes_in(today: Lines, changes: Sequence[Placed], name: str) -> Iterator[tuple[str, str]]:
    """For each clash in the file of that name: a cause, and the texts to print below it."""
    layout = cache(lambda: Layout(today))
    for change in changes:
        if not (clash := change.clash):
            continue
        at, place = change.hunk.start, f"line {change.hunk.start + 1} of {name}"
        if kind_of(name) == "page" and at < layout().start:
            *_, key = field_ranges(["---", *(clash.was or clash.mine), "---"])
            place = f'the field "{key}"'
        elif kind_of(name) == "page" and change.hunk.end > at:
            trail = layout().trail_of(at)
            below_title = trail[1:] if trail and trail[0].level == 1 else trail
            place = f'"{label(below_title)}"' if below_title else "the opening text"
        cause = f"you and upstream both changed {place}"
        if change.hunk.end == at and at >= (layout().start if kind_of(name) == "page" else 0):
            cause = f"upstream moved, rewrote or removed the text around your edit of {name}"
        sides = {"it was": clash.was, "yours": clash.mine, "upstream's": clash.upstream}
        shown = (f"{who}:{_quoted(lines)}" for who, lines in sides.items() if lines or who != "it was")
        yield cause, "\n  ".join(shown)


def _quoted(lines: Lines) -> str:
    shown = "".join(lines).strip("\n").split("\n")
    if not any(shown):
        return " nothing"
    more = f"\n    and {len(shown) - _MOST_LINES} more lines" if len(shown) > _MOST_LINES else ""
    return "".join(f"\n    | {line}".rstrip() for line in shown[:_MOST_LINES]) + more
