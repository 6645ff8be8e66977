"""Pairs the sections of two versions of a Markdown file, and gives a diff that keeps to those pairs.

A plain diff may match the closing fence of one section with that of another, and so carry an edit across.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from itertools import groupby
from math import isclose

from skillgen.merge.layout import OPENING, Layout, has_words, trimmed
from skillgen.merge.line_diff import Hunk, diff, unchanged, unique_lines

_MOST_COMPARED, _LONGEST = 30, 300


def paired_sections(old: Layout, new: Layout) -> dict[int, int]:
    """The line of each old heading that is still there, renamed or moved, with its line in the new text."""
    pairing = _Pairing(old, new)
    # Parents come first, since they tell the "Steps" of one section from the "Steps" of another.
    for _, headings in groupby(sorted(old.trails, key=old.depth), key=old.depth):
        pairing.pair(list(headings))
    return pairing.pairs


def diff_by_section(old: Layout, new: Layout, pairs: Mapping[int, int]) -> list[Hunk]:
    """In order. A hunk lies in one old section, or adds whole ones. A moved section is removed and added."""
    olds, news = old.headings[:-1], new.headings[:-1]
    gaps = diff([str(pairs.get(it, "gone")) for it in olds], list(map(str, news)))
    staying = unchanged(len(olds), gaps)
    added = {it.start: range(int(it.new[0]), new.next_heading(int(it.new[-1]))) for it in gaps if it.new}
    hunks = []
    for index, section in enumerate(olds):
        top, end = max(section, 0), old.next_heading(section)
        if index in staying:
            within = diff(old.lines_of(section), new.lines_of(pairs[section]))
            hunks += [Hunk(top + it.start, top + it.end, it.new) for it in within]
        else:
            hunks.append(Hunk(top, end, ()))
        if lines := added.get(index + 1):
            # Below the last section, the blank line above new ones belongs to those.
            has_gap = bool(hunks) and hunks[-1].start == end and not trimmed(hunks[-1].new)
            gap = hunks.pop().new if has_gap else ()
            hunks.append(Hunk(end, end, (*gap, *new.lines[lines.start : lines.stop])))
    return hunks


def plain(title: str) -> str:
    """Without numbers, case and decoration, which change when sections are only put in another order."""
    return " ".join(re.findall(r"[^\W\d_]+", title.casefold())) or title


class _Side:
    """What pairing needs to know of one version."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.titles = {at: plain(trail[-1].title) for at, trail in layout.trails.items()}
        self.title_counts, self.line_counts = Counter(self.titles.values()), Counter(layout.lines)
        self.sizes: dict[int, float] = defaultdict(float)
        for at in range(len(layout.lines)):
            if weight := self.weight(at):
                for owner in self.owners(at):
                    self.sizes[owner] += weight

    def owners(self, at: int) -> tuple[int, int]:
        """The line's section and its parent, so that a section is also known by its subsections' text."""
        section = self.layout.section_of(at)
        return section, self.layout.parent(section)

    def whole_title(self, at: int) -> str:
        return self.layout.trails[at][-1].title

    def text(self, at: int) -> str:
        return "".join(self.layout.lines_of(at)).strip()

    def weight(self, at: int) -> float:
        """A line that stands in many places says little of where it is."""
        line = self.layout.lines[at]
        return 1 / self.line_counts[line] if has_words(line) and at not in self.titles else 0


_Name = Callable[[_Side, int], str]
_Groups = dict[tuple[int | None, str], list[int]]


class _Pairing:
    def __init__(self, old: Layout, new: Layout) -> None:
        self.old, self.new = _Side(old), _Side(new)
        self.pairs = {OPENING: OPENING}
        if old.title is not None and new.title is not None:
            self.pairs[old.title] = new.title
        self.taken = set(self.pairs.values())
        self.shared: dict[tuple[int, int], float] = defaultdict(float)
        """The weight of the lines that went from an old section to a new one."""
        lines = unchanged(len(old.lines), diff(old.lines, new.lines)) | unique_lines(old.lines, new.lines)
        for at, there in lines.items():
            if weight := self.old.weight(at):
                for owners in zip(self.old.owners(at), self.new.owners(there), strict=True):
                    self.shared[owners] += weight

    def pair(self, headings: list[int]) -> None:
        """From the surest evidence to the least sure."""
        own = set(headings)
        by_text = [
            (one, other)
            for one, other in sorted(self.shared, key=lambda it: -self.shared[it])
            if one in own and other != OPENING
        ]
        siblings = [it for it in by_text if self._has_same_title(*it) and self._has_same_parent(*it)]
        self._take(self._only_namesakes(headings, lambda side, at: side.titles[at]))
        self._take(it for it in siblings if self._has_same_text(*it))
        self._take(self._only_namesakes(headings, _Side.whole_title))
        self._take(siblings)
        self._take(self._copies(headings))
        self._take(it for it in by_text if self._has_same_title(*it) and self._has_same_text(*it))
        self._take(self._moved_in_or_out(headings))
        self._take(it for it in by_text if self._may_be_renamed(*it) and self._has_same_text(*it))
        self._take(self._reworded_in_place(headings))

    def _take(self, candidates: Iterable[tuple[int, int]]) -> None:
        for one, other in candidates:
            if one not in self.pairs and other not in self.taken:
                self.pairs[one] = other
                self.taken.add(other)

    def _only_namesakes(self, headings: list[int], name: _Name) -> Iterable[tuple[int, int]]:
        """Each section that is the only one of its name below its parent, in both texts."""
        olds, news = self._by_name(headings, name)
        return ((it[0], news[key][0]) for key, it in olds.items() if len(it) == len(news[key]) == 1)

    def _copies(self, headings: list[int]) -> Iterable[tuple[int, int]]:
        """Sections that nothing tells apart, in order."""
        olds, news = self._by_name(headings, _Side.text)
        for key, group in olds.items():
            free = (it for it in news[key] if it not in self.taken)
            yield from zip([it for it in group if it not in self.pairs], free, strict=False)

    def _by_name(self, headings: list[int], name: _Name) -> tuple[_Groups, _Groups]:
        """The old sections and the new, by their parent in the new text and by their name."""
        olds: _Groups = defaultdict(list)
        news: _Groups = defaultdict(list)
        for at in headings:
            olds[self.pairs.get(self.old.layout.parent(at)), name(self.old, at)].append(at)
        for at in self.new.titles:
            news[self.new.layout.parent(at), name(self.new, at)].append(at)
        return olds, news

    def _moved_in_or_out(self, headings: list[int]) -> Iterable[tuple[int, int]]:
        """The only section of its title, which has gained a parent or lost one."""
        places = {title: at for at, title in self.new.titles.items()}
        for one in headings:
            title = self.old.titles[one]
            is_single = self.old.title_counts[title] == self.new.title_counts[title] == 1
            if is_single and OPENING in (self.old.layout.parent(one), self.new.layout.parent(places[title])):
                yield one, places[title]

    def _reworded_in_place(self, headings: list[int]) -> Iterable[tuple[int, int]]:
        """It follows the same section as before, and its title has only gained or lost words."""
        for one in headings:
            above = self.pairs.get(self.old.layout.section_of(one - 1))
            if above is None or (other := self.new.layout.next_heading(above)) not in self.new.titles:
                continue
            words, others = set(self.old.titles[one].split()), set(self.new.titles[other].split())
            if (words < others or others < words) and self._may_be_renamed(one, other):
                yield one, other

    def _has_same_title(self, one: int, other: int) -> bool:
        return self.old.titles[one] == self.new.titles[other]

    def _has_same_parent(self, one: int, other: int) -> bool:
        return self.pairs.get(self.old.layout.parent(one)) == self.new.layout.parent(other)

    def _has_same_text(self, one: int, other: int) -> bool:
        """Most of the old text is there, or it is several lines and makes up most of the new."""
        shared, before, after = self.shared[one, other], self.old.sizes[one], self.new.sizes[other]
        if not isclose(2 * shared, before):
            return 2 * shared > before or (shared > 1 and 2 * shared > after)
        # With just half of it there, the new section must have nothing else, or a rewording of the rest.
        olds, news = (
            set(side.layout.lines_of(at)[1:_MOST_COMPARED])
            for side, at in ((self.old, one), (self.new, other))
        )
        rest = [it[:_LONGEST] for it in olds - news]
        return news <= olds or any(
            get_close_matches(it[:_LONGEST], rest, 1) for it in filter(has_words, news - olds)
        )

    def _may_be_renamed(self, one: int, other: int) -> bool:
        """The one title has gone, and the other has come."""
        before, after = self.old.title_counts, self.new.title_counts
        gone, come = self.old.titles[one], self.new.titles[other]
        return before[gone] > after[gone] and before[come] < after[come]
