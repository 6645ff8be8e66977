"""Places a change in Markdown that upstream has changed right beside it, renamed or moved.

Each rule needs evidence of where the change belongs. With none, the change clashes.
"""

import re
from collections import Counter

from skillgen.markdown.outline import continues
from skillgen.markdown.text import looks_like_fence
from skillgen.merge.layout import OPENING, Layout
from skillgen.merge.line_diff import Hunk, Lines
from skillgen.merge.matching import TELLING, Matching, has_words
from skillgen.merge.placed import Clash, Placed

_HEADING = re.compile(r" {0,3}(#{1,6})\s")
_BLANK = ("\n",)
_ALIKE = 0.8
"""Lines that are this much alike are two versions of one line."""
_NEARBY = 5
"""If a contested stretch has more lines than this beside the edit's own, their position says nothing."""


class Follower:
    def __init__(self, matching: Matching) -> None:
        self.matching, self.to = matching, matching.to
        self.base, self.today = Layout(matching.base), Layout(matching.today)
        self.titles = _by_title(self.base), _by_title(self.today)

    def place(self, hunk: Hunk, stretch: range, region: Hunk) -> Placed | None:
        """None if upstream made the change too. The contested lines were `stretch`, and are `region`."""
        start, end = self.base.filled_from(hunk.start), self.base.filled_above(hunk.end) + 1
        is_insertion = start >= end
        theirs = self.today.lines[region.start : region.end]
        if is_insertion and _holds(theirs, hunk.new) and not _holds(_lines_at(self.base, stretch), hunk.new):
            return None
        if is_insertion and (rival := self._rival_section(hunk) or self._rival_lines(hunk, region)):
            return Placed(rival, Clash((), hunk.new, self.today.lines[rival.start : rival.end]))
        found = self.matching.with_neighbours(hunk)
        found = found or (self._inserted(hunk) if is_insertion else self._replaced(hunk, start, end))
        if found and self._is_fenced_alike(hunk, found):
            return Placed(found)
        # Blank lines are no edit to stop for, and an overlay makes some of its own at a seam.
        if is_insertion and not _trimmed(hunk.new):
            return None
        if not is_insertion and self._is_done(hunk, start, end, stretch, theirs):
            return None
        kept = None if is_insertion else self._over_rewording(hunk, start, end, stretch, region)
        if kept:
            theirs = self.today.lines[kept.start : kept.end]
        clash = Clash(self.base.lines[start:end], hunk.new, theirs)
        return Placed(kept or self._set_beside(hunk, region), clash)

    def section(self, heading: int) -> int | None:
        """Where a section is today: by its heading, or else by half of its lines, under a new heading."""
        if heading == OPENING or self.to.get(heading) in self.today.trails:
            return self.to.get(heading, OPENING)
        if heading == self.base.headings[1] and self.base.level(heading) == 1:
            return self.today.headings[1] if self.today.level(self.today.headings[1]) == 1 else None
        title = _title(self.base, heading)
        if len(self.titles[0][title]) == len(self.titles[1].get(title, ())) == 1:
            return self.titles[1][title][0]
        own = [
            at for at in range(heading + 1, self.base.next_heading(heading)) if has_words(self.base.lines[at])
        ]
        homes = Counter(self.today.section_of(self.to[at]) for at in own if at in self.to)
        for home, count in homes.most_common(1):
            if 2 * count >= len(own) and home != OPENING and home not in self.matching.found:
                return home
        return None

    def _rival_section(self, hunk: Hunk) -> Hunk | None:
        """The user's new section in place of one that upstream has added under the same title."""
        text = _trimmed(hunk.new)
        if self.base.fences[hunk.start] or not _levels(text[:1]):
            return None
        title = _plain(text[0])
        if title in self.titles[0] or title not in self.titles[1]:
            return None
        heading = self.titles[1][title][0]
        return Hunk(heading, self.today.last_words(heading) + 1, tuple(text))

    def _rival_lines(self, hunk: Hunk, region: Hunk) -> Hunk | None:
        """The user's new lines in place of nearly the same ones, which upstream has added at that place."""
        text, near = _trimmed(hunk.new), range(region.start, region.end)
        own = [line for line in text if has_words(line)]
        if not own or (own[0], own[-1]) != (text[0], text[-1]):
            return None
        first, last = (self._upstreams_version(line, near) for line in (own[0], own[-1]))
        if first is None or last is None or not 0 <= last - first < 2 * len(text):
            return None
        # It may be upstream's rewording of a line that the user's only resembles.
        gone = (line for at, line in enumerate(self.base.lines) if at not in self.to and has_words(line))
        if any(self.matching.reworded(line, [first], _ALIKE) is not None for line in gone):
            return None
        return Hunk(first, last + 1, tuple(text))

    def _upstreams_version(self, line: str, among: range) -> int | None:
        """A new line that is nearly this one, or that starts with all of its words."""
        # Short lines are alike by chance.
        likeness = _ALIKE if len(line.strip()) >= TELLING else 0.9
        if (alike := self.matching.reworded(line, among, likeness)) is not None:
            return alike
        words = re.findall(r"\w+", line.casefold())
        new = (at for at in among if at not in self.matching.found)
        lines = ((at, re.findall(r"\w+", self.today.lines[at].casefold())) for at in new)
        return next((at for at, theirs in lines if theirs[: len(words)] == words), None)

    def _replaced(self, hunk: Hunk, start: int, end: int) -> Hunk | None:
        """The lines from `start` up to `end` are the hunk's, less the blank ones at its edges."""
        if (there := self.matching.together(start, end)) is None:
            return None
        lines, stop = self.today.lines, there + end - start
        after = self.today.filled_from(stop)
        if after < len(lines) and after != self.to.get(self.base.filled_from(end)):
            # What now follows must not lose its heading or its list item, nor come under a new heading.
            was = [level for at in range(start, end) if (level := self.base.level(at))]
            now = [] if self.base.fences[start] else _levels(hunk.new)
            if was != now and (self.today.level(after) or 7) > min(was + now):
                return None
            if not _trimmed(hunk.new) and _indent(lines[after]) > _indent(lines[there]):
                return None
        first = max(there - (start - hunk.start), self.today.filled_above(there) + 1)
        return Hunk(first, min(stop + hunk.end - end, after), hunk.new)

    def _inserted(self, hunk: Hunk) -> Hunk | None:
        base, text = self.base, _trimmed(hunk.new)
        if not text or (base.fences[hunk.start] and any(map(looks_like_fence, text))):
            return None
        above, below = base.filled_above(hunk.start), base.filled_from(hunk.end)
        gap_above = above < hunk.start - 1 or hunk.new[0].isspace()
        gap_below = below > hunk.end or hunk.new[-1].isspace()
        is_at_end = above >= base.last_words(base.section_of(above))
        levels = [] if base.fences[hunk.start] else _levels(text)
        if levels:
            at = (
                self._for_sections(above, below, min(levels), bool(_HEADING.match(text[0])))
                if is_at_end
                else None
            )
            gap_above, gap_below = gap_above or bool(_HEADING.match(text[0])), True
        elif is_at_end:
            at = self._for_append(above, gap_above)
            if at is not None and at - 1 != self.to.get(above):
                gap_above = gap_above or not continues(self.today.lines[at - 1], text[0])
        else:
            at = self._between(above, below, gap_above, gap_below)
        return None if at is None else self._spaced(at, text, gap_above, gap_below)

    def _for_sections(self, above: int, below: int, level: int, opens_with_heading: bool) -> int | None:
        """New sections stay below the section that they followed, or else above the next one."""
        base, today = self.base, self.today
        is_last, own = base.next_heading(above) == len(base.lines), base.section_of(above)
        parents = [it for it in base.trail_of(above) if 1 < it.level < level]
        if opens_with_heading and is_last and not parents:
            return len(today.lines)
        if (section := self.section(own)) is not None and today.level(section) == base.level(own):
            at = today.next_heading(section)
            if opens_with_heading and (base.level(below) or 0) <= level:
                while (today.level(at) or 0) > level:
                    at = today.next_heading(at)
            if (today.level(at) or 0) <= level or at == self.to.get(below):
                return at if base.level(below) is not None else today.filled_above(at) + 1
        if opens_with_heading and not parents and below in base.trails:
            section = self.section(below)
            if section is not None and (today.level(section) or 0) <= level:
                return section
        return None

    def _for_append(self, above: int, has_gap: bool) -> int | None:
        """At the end of the section, or of the list or paragraph that the text carries on."""
        today, section, last = self.today, self.section(self.base.section_of(above)), self.to.get(above)
        if last is None:
            return None if section is None else today.last_words(section) + 1
        if section is not None and today.section_of(last) != section:
            return None
        if section is not None and has_gap:
            return max(today.last_words(section), last) + 1
        end = today.next_heading(last)
        return next((at for at in range(last + 1, end) if today.lines[at].isspace()), end)

    def _between(self, above: int, below: int, gap_above: bool, gap_below: bool) -> int | None:
        """Beside whichever neighbour is still there. Text belongs with the neighbour that it touches."""
        today, section = self.today, self.section(self.base.section_of(above))
        upper, lower = self.to.get(above), self.to.get(below)
        if upper is not None and lower is not None:
            are_apart = upper > lower or today.section_of(upper) != today.section_of(lower)
            if are_apart and gap_above == gap_below:
                return None
        elif (either := lower if upper is None else upper) is None or today.section_of(either) != section:
            return None
        if upper is None or (lower is not None and gap_above and not gap_below):
            return lower
        # Lines that upstream put under the neighbour, or that carry on its paragraph, stay with it.
        at, indent = upper + 1, _indent(today.lines[upper])
        while (
            at < today.next_heading(upper) and at not in self.matching.found and not today.lines[at].isspace()
        ):
            if not gap_above and _indent(today.lines[at]) <= indent:
                break
            at += 1
        return at

    def _spaced(self, at: int, text: Lines, gap_above: bool, gap_below: bool) -> Hunk:
        lines = self.today.lines
        lead = _BLANK if gap_above and at and not lines[at - 1].isspace() else ()
        tail = _BLANK if gap_below and at < len(lines) and not lines[at].isspace() else ()
        return Hunk(at, at, (*lead, *text, *tail))

    def _is_fenced_alike(self, hunk: Hunk, found: Hunk) -> bool:
        was, now = self.base.fences, self.today.fences
        is_in_body = found.start >= self.today.start or hunk.start < self.base.start
        return is_in_body and (was[hunk.start], was[hunk.end]) == (now[found.start], now[found.end])

    def _is_done(self, hunk: Hunk, start: int, end: int, stretch: range, theirs: Lines) -> bool:
        """Whether upstream made this very change, or removed the lines that the user removed."""
        old, was = [it for it in self.base.lines[start:end] if has_words(it)], _lines_at(self.base, stretch)
        if not old or any(at in self.to and has_words(self.base.lines[at]) for at in range(start, end)):
            return False
        if _trimmed(hunk.new):
            return _holds(theirs, hunk.new) and not _holds(was, hunk.new) and set(old).isdisjoint(theirs)
        everywhere = range(len(self.today.lines))
        is_only_removal = {*_trimmed(theirs)} <= {*was, *_BLANK}
        return is_only_removal and all(self.matching.reworded(it, everywhere, 0.6) is None for it in old[:20])

    def _over_rewording(self, hunk: Hunk, start: int, end: int, stretch: range, region: Hunk) -> Hunk | None:
        """The user's lines in place of upstream's version of them, and of no other change of upstream's."""
        today, section = self.today, self.section(self.base.section_of(start))
        near = range(region.start, region.end)
        if section is not None:
            near = range(max(section, today.start), today.next_heading(section))
        # Far from where the lines were, a likeness must be closer to count.
        for among, likeness in ((near, 0.6), (range(today.start, len(today.lines)), _ALIKE)):
            first, last = (
                self.to[at] if at in self.to else self.matching.reworded(self.base.lines[at], among, likeness)
                for at in (start, end - 1)
            )
            if first is not None and last is not None and 0 <= last - first < 2 * (end - start) + 3:
                return Hunk(first, last + 1, tuple(_trimmed(hunk.new)))
        if max(len(stretch), region.end - region.start) > end - start + _NEARBY:
            return None
        if region.end - region.start == len(stretch):
            shift = region.start - stretch.start
            return Hunk(hunk.start + shift, hunk.end + shift, hunk.new)
        return Hunk(region.start, region.end, hunk.new) if stretch == range(hunk.start, hunk.end) else None

    def _set_beside(self, hunk: Hunk, region: Hunk) -> Hunk:
        """For a change whose place is gone: it ends its section, which comes back if that is gone too."""
        today, text = self.today, _trimmed(hunk.new)
        if not text:
            return Hunk(region.end, region.end, ())
        if fence := self.base.fences[hunk.start]:
            text = [f"{fence}\n", *text, _closing(fence)]
        own = self.base.section_of(self.base.filled_above(hunk.start))
        if (section := self.section(own)) is not None and not _levels(text):
            return self._spaced(today.last_words(section) + 1, text, True, True)
        if not _HEADING.match(text[0]) and (self.base.level(own) or 0) > 1:
            text = [self.base.lines[own], *_BLANK, *text]
        return self._spaced(today.next_heading(region.end - 1), text, True, True)


def _lines_at(layout: Layout, stretch: range) -> Lines:
    return layout.lines[stretch.start : stretch.stop]


def _trimmed(lines: Lines) -> Lines:
    """Without the blank lines at either end."""
    filled = [at for at, line in enumerate(lines) if not line.isspace()]
    return lines[filled[0] : filled[-1] + 1] if filled else ()


def _holds(lines: Lines, part: Lines) -> bool:
    return any(map(has_words, part)) and "".join(["\n", *_trimmed(part)]) in "".join(["\n", *lines])


def _levels(lines: Lines) -> list[int]:
    if not any(map(_HEADING.match, lines)):
        return []
    return [trail[-1].level for trail in Layout([*_BLANK, *lines]).trails.values()]


def _closing(opening: str) -> str:
    """The line that closes a fence. It stays in the quote or the list item that the opening line starts."""
    margin, marks = re.split("(`+|~+)", opening, maxsplit=1)[:2]
    return re.sub("[^>]", " ", margin) + marks + "\n"


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _title(layout: Layout, heading: int) -> str:
    return _plain(layout.trails[heading][-1].title)


def _plain(title: str) -> str:
    """Without numbers, case and decoration, which change when sections are only put in another order."""
    return " ".join(re.findall(r"[^\W\d_]+", title.casefold()))


def _by_title(layout: Layout) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for heading in layout.trails:
        found.setdefault(_title(layout, heading), []).append(heading)
    return found
