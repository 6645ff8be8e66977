"""Carries changes that were made to a base text over to today's text, and words each clash."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate
from typing import Literal, get_args

from attrs import evolve

from skillgen.markdown.outline import label
from skillgen.markdown.text import is_markdown
from skillgen.merge.fields import field_ranges, place_fields
from skillgen.merge.follow import Follower
from skillgen.merge.keep_mine import in_code, over_versions
from skillgen.merge.layout import Layout, body_start, trimmed
from skillgen.merge.line_diff import Hunk, Lines, diff, patched
from skillgen.merge.matching import Matching
from skillgen.merge.placed import Clash, Placed, Side, in_order, joined
from skillgen.model.skill import SKILL_FILE

Kind = Literal["page", "markdown", "text"]
"""A page is Markdown whose frontmatter is merged field by field. Any other text may be code."""

_MOST_LINES = 20
_MOST_FOLLOWED = 500
"""Each followed change is compared with all of its stretch. Where one stretch has more, they clash."""


def kind_of(name: str) -> Kind:
    if name == SKILL_FILE:
        return "page"
    return "markdown" if is_markdown(name) else "text"


def merge(base: Lines, mine: Lines, today: Lines, kind: Kind) -> list[Placed]:
    """The changes from `base` to `mine`, in order, each placed in `today` or marked as a clash."""
    if list(mine) == list(today):
        return []
    if list(base) in (list(mine), list(today)):
        return [Placed(hunk) for hunk in diff(base, mine)]
    old, edited, new = (Layout(it, is_markdown=kind != "text") for it in (base, mine, today))
    ours, theirs = Matching(old, edited), Matching(old, new)
    changes = _carried(ours, theirs, kind)
    clashes = [it.clash for it in changes if it.clash]
    # To a diff, lines that the user moved are removed. Upstream's changes may still be able to follow them.
    if clashes and all(not ours.moved.isdisjoint(it.was) for it in clashes):
        reverse = _carried(theirs, ours, kind)
        if not any(it.clash for it in reverse):
            return [Placed(hunk) for hunk in diff(today, joined(mine, reverse))]
    return changes


def _carried(ours: Matching, theirs: Matching, kind: Kind) -> list[Placed]:
    today, merger = theirs.today.lines, _Merger(theirs, kind, theirs.moved.difference(ours.today.lines))
    moves = _Moves(ours, merger.follower)
    placed = [*merger.place(moves.other_hunks), *moves.placed()]
    changes = in_order(today, (_below_new_subsections(it, ours, theirs) for it in placed))
    # A line that one side moved must not come back unseen, if the other side removed it.
    if (removed := ours.moved.difference(today)) and not any(it.clash for it in changes):
        changes = [_clashing_if_it_adds(removed, it, today) for it in changes]
    if not (both_moved := ours.moved & theirs.moved):
        return changes
    # Where both sides moved a line, removing and adding it may leave it out, or give it twice.
    result, had = Counter(joined(today, changes)), Counter(today)
    astray = {line for line in both_moved if had[line] == 1 and result[line] != 1}
    return [_clashing_if(astray, it, today) for it in changes]


def _below_new_subsections(change: Placed, ours: Matching, theirs: Matching) -> Placed:
    """Puts the user's new sections below upstream's new subsections, which would else become part of them."""
    today, at = theirs.today, change.hunk.start
    if change.clash or not (levels := today.new_sections(change.hunk)):
        return change
    end = at
    while (today.level(at) or 0) > min(levels) and theirs.old_sections.get(at) not in ours.staying:
        is_new, at = at not in theirs.old_sections, today.next_heading(at)
        end = at if is_new else end
    if end == change.hunk.start:
        return change
    return Placed(today.spaced(end, trimmed(change.hunk.new), True, True))


def _clashing_if_it_adds(lines: set[str], change: Placed, today: Lines) -> Placed:
    hunk = change.hunk
    if not (was := [it for it in hunk.new if it in lines]):
        return change
    return Placed(hunk, Clash(was, hunk.new, today[hunk.start : hunk.end]))


def _clashing_if(astray: set[str], change: Placed, today: Lines) -> Placed:
    hunk = change.hunk
    if astray.isdisjoint([*(old := today[hunk.start : hunk.end]), *hunk.new]):
        return change
    kept = Hunk(hunk.start, hunk.end, (*hunk.new, *(it for it in old if it in astray and it not in hunk.new)))
    return Placed(kept, change.clash or Clash(old, hunk.new, old), change.otherwise)


class _Moves:
    """The sections that the user moved. Each is merged by itself, and goes where the user put it."""

    def __init__(self, ours: Matching, follower: Follower) -> None:
        self.ours, self.theirs, self.follower = ours, follower.matching, follower
        self.sections = (ours.sections.keys() & self.theirs.sections.keys()) - ours.staying
        self.arrivals: list[tuple[Hunk, list[int]]] = []
        """Each hunk that adds a moved section, with the headings that it adds to the user's text."""
        self.other_hunks: list[Hunk] = []
        for hunk, (_, lines) in zip(ours.hunks, ours.spans, strict=True):
            headings = [it for it in lines if it in ours.today.trails]
            if any(ours.old_sections.get(it) in self.sections for it in headings):
                self.arrivals.append((hunk, headings))
            elif hunk.start == hunk.end or hunk.start not in self.sections:
                self.other_hunks.append(hunk)

    def placed(self) -> Iterator[Placed]:
        for section in self.sections:
            for it in self._with_new_subsections(section):
                yield Placed(Hunk(it, self.theirs.today.next_heading(it), ()))
        for hunk, headings in self.arrivals:
            parts = [part for it in headings for part in self._merged(it)]
            mine, upstream = (
                self.follower.place_sections(evolve(hunk, new=_one_after_another(parts, side)))
                for side in get_args(Side)
            )
            clashes = [it.clash for _, changes in parts for it in changes if it.clash]
            if mine.clash:
                clashes.append(mine.clash)
            yield Placed(mine.hunk, clashes[0], upstream.hunk) if clashes else mine
            yield from (Placed(evolve(mine.hunk, new=()), it) for it in clashes[1:])

    def _merged(self, heading: int) -> list[tuple[Lines, list[Placed]]]:
        """For a heading of the user's text: the sections that it gives, each as lines with their changes."""
        mine, today = self.ours.today.lines_of(heading), self.theirs.today
        if (section := self.ours.old_sections.get(heading)) is None or section not in self.sections:
            return [(mine, [])]
        own, *below = map(today.lines_of, self._with_new_subsections(section))
        changes = merge(trimmed(self.ours.base.lines_of(section)), trimmed(mine), trimmed(own), "markdown")
        return [(trimmed(own), changes), *((it, []) for it in below)]

    def _with_new_subsections(self, section: int) -> Iterator[int]:
        """The section's heading today, and then those of upstream's new sections that must go with it."""
        today, old = self.theirs.today, self.theirs.old_sections
        yield (at := self.theirs.sections[section])
        while (at := today.next_heading(at)) in today.trails and at not in old:
            if self.sections.isdisjoint(map(old.get, today.parents(at))):
                break
            yield at


def _one_after_another(parts: Sequence[tuple[Lines, list[Placed]]], side: Side) -> tuple[str, ...]:
    return tuple(line for lines, changes in parts for line in (*trimmed(joined(lines, changes, side)), "\n"))


class _Merger:
    def __init__(self, matching: Matching, kind: Kind, elsewhere: set[str]) -> None:
        """`elsewhere` has the lines that the user removed and upstream moved."""
        self.matching, self.follower, self.kind = matching, Follower(matching), kind
        self.elsewhere = elsewhere
        self.base, self.today = matching.base.lines, matching.today.lines
        theirs = _with_adjacent_joined(matching.hunks)
        self.starts, self.ends = [it.start for it in theirs], [it.end for it in theirs]
        self.shifts = [0, *accumulate(it.growth for it in theirs)]
        """How far lines have moved, below each number of upstream's hunks."""

    def place(self, hunks: Sequence[Hunk]) -> list[Placed]:
        """`hunks` are in order. A change that today's text has already gives nothing."""
        placed: list[Placed] = []
        if self.kind == "page" and (start := body_start(self.base)) and body_start(self.today):
            if in_head := [it for it in hunks if it.start > 0 and it.end < start]:
                placed += place_fields(self.base, patched(self.base, in_head), self.today)
            hunks = [it for it in hunks if it.start == 0 or it.end >= start]
        for group, first, last in self._groups(hunks):
            placed += self._contested(group, first, last) if first < last else self._alone(group[0], first)
        return placed

    def _alone(self, hunk: Hunk, above: int) -> list[Placed]:
        """For a hunk that touches none of upstream's, and has that many of them above it."""
        shifted = Hunk(hunk.start + self.shifts[above], hunk.end + self.shifts[above], hunk.new)
        if self.follower.keeps_its_place(hunk, shifted):
            return [Placed(shifted)]
        followed = self.follower.place(hunk, range(hunk.start, hunk.end), shifted)
        return [followed] if followed else []

    def _groups(self, hunks: Sequence[Hunk]) -> Iterator[tuple[list[Hunk], int, int]]:
        """Hunks that are joined by those of upstream that they touch, with the range of upstream's."""
        group: list[Hunk] = []
        first = last = 0
        for hunk in hunks:
            touched = bisect_left(self.ends, hunk.start), bisect_right(self.starts, hunk.end)
            if group and touched[0] < last:
                group.append(hunk)
                last = touched[1]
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
        if tuple(theirs) == mine and self.elsewhere.isdisjoint(self.base[start:end]):
            return []
        if self.kind != "text" and len(group) > _MOST_FOLLOWED:
            return [over_versions(self.matching, hunk, Hunk(region.end, region.end, ())) for hunk in group]
        if self.kind != "text":
            return [it for hunk in group if (it := self.follower.place(hunk, range(start, end), region))]
        moved = [self.matching.with_neighbours(hunk) for hunk in group]
        if all(moved):
            return [Placed(hunk) for hunk in moved if hunk]
        if not mine and (there := self.matching.together(start, end)) is not None:
            was = self.base[start:end]
            return [Placed(Hunk(there, there + len(was), ()), Clash(was, (), was))]
        kept = in_order(self.today, (in_code(self.matching, hunk, start, region) for hunk in group))
        lines = tuple(patched(self.today, (it.hunk for it in kept), region.start, region.end))
        return [Placed(Hunk(region.start, region.end, lines), Clash(self.base[start:end], mine, theirs))]


def _with_adjacent_joined(hunks: Sequence[Hunk]) -> list[Hunk]:
    runs: list[list[Hunk]] = []
    for hunk in hunks:
        if runs and runs[-1][-1].end == hunk.start:
            runs[-1].append(hunk)
        else:
            runs.append([hunk])
    return [Hunk(run[0].start, run[-1].end, tuple(line for it in run for line in it.new)) for run in runs]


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
        if clash.was and list(clash.was) == list(clash.upstream):
            cause = f"upstream moved the lines that you changed, or added to them, in {place}"
        elif change.hunk.end == at and at >= (layout().start if kind_of(name) == "page" else 0):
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
