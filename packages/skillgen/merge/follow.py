"""Places a change in Markdown that upstream has changed right beside it, renamed or moved.

Each rule needs evidence of where the change belongs. With none, the change clashes.
"""

from functools import cached_property

from skillgen.markdown.outline import continues
from skillgen.markdown.text import looks_like_fence
from skillgen.merge.keep_mine import over_rivals, over_versions
from skillgen.merge.layout import OPENING, Layout, has_words, heading_levels, trimmed
from skillgen.merge.line_diff import Hunk, Lines
from skillgen.merge.matching import ALIKE_NEARBY, Matching
from skillgen.merge.placed import Placed
from skillgen.merge.sections import plain


class Follower:
    def __init__(self, matching: Matching) -> None:
        self.matching, self.to, self.section = matching, matching.to, matching.section
        self.base, self.today = matching.base, matching.today

    def place(self, hunk: Hunk, stretch: range, region: Hunk) -> Placed | None:
        """None if upstream made the change too. The contested lines were `stretch`, and are `region`."""
        start, end = self.base.filled_from(hunk.start), self.base.filled_above(hunk.end) + 1
        is_insertion = start >= end
        theirs = self.today.lines[region.start : region.end]
        if is_insertion and self._is_added_too(hunk, stretch, region):
            return None
        if is_insertion and (rivals := self._rival_section(hunk) or self._rival_lines(hunk, region)):
            return over_rivals(self.matching, hunk, rivals)
        found = self.matching.with_neighbours(hunk)
        found = found or (self._inserted(hunk) if is_insertion else self._replaced(hunk, start, end))
        if found and self.keeps_its_place(hunk, found):
            return Placed(found)
        # Blank lines are no edit to stop for, and an overlay makes some of its own at a seam.
        if is_insertion and not trimmed(hunk.new):
            return None
        if not is_insertion and self._is_done(hunk, start, end, stretch, theirs):
            return None
        return over_versions(self.matching, hunk, region)

    def place_sections(self, hunk: Hunk) -> Placed:
        """For sections that the user moved here, which are never the same as a change of upstream's."""
        if (found := self._inserted(hunk)) and self.keeps_its_place(hunk, found):
            return Placed(found)
        end = len(self.today.lines)
        return over_versions(self.matching, hunk, Hunk(end, end, ()))

    def keeps_its_place(self, hunk: Hunk, found: Hunk) -> bool:
        """The rule for every change: it stays under its heading, and in code or out of it."""
        base, today = self.base, self.today
        if hunk.start >= base.start and found.start < today.start:
            return False
        ends = ((hunk.start, found.start), (hunk.end, found.end))
        if any(bool(base.fences[was]) != bool(today.fences[now]) for was, now in ends):
            return False
        own, there = base.home_of(hunk), today.home_of(found)
        if levels := base.new_sections(hunk):
            # Their own heading comes along, so it is their parent that must stay the same.
            parent = base.parent_for(own, levels[0])
            is_between_sections = today.level(today.filled_from(found.end)) is not None
            return is_between_sections and (parent == OPENING or self._is_under(parent, there))
        if (
            hunk.start <= own < hunk.end
            and not trimmed(hunk.new)
            and own in self.matching.with_new_subsections
        ):
            return False
        return self._is_under(own, there)

    def _is_under(self, own: int, there: int) -> bool:
        """In that section of the base, or in a subsection that upstream has made of its lines."""
        if own in (OPENING, self.base.title) and there in (OPENING, self.today.title):
            return True
        return self.section(own) in (there, *self.today.parents(there))

    @cached_property
    def _new_titles(self) -> dict[tuple[int | None, str], int]:
        """Upstream's new sections, by their parent in the base and their title."""
        today, old = self.today, self.matching.old_sections
        new = (it for it in today.trails if it not in old)
        return {(old.get(today.parent(it)), plain(today.trails[it][-1].title)): it for it in new}

    def _is_added_too(self, hunk: Hunk, stretch: range, region: Hunk) -> bool:
        """Whether upstream has added the same lines at that place, and under the same heading."""
        lines = range(region.start, region.end)
        if not self.base.new_sections(hunk):
            lines = self._in_section_of(hunk, lines)
        return _holds(_lines_at(self.today, lines), hunk.new) and not _holds(
            _lines_at(self.base, stretch), hunk.new
        )

    def _in_section_of(self, hunk: Hunk, lines: range) -> range:
        if (section := self.section(self.base.home_of(hunk))) is None:
            return range(0)
        return range(max(lines.start, section), min(lines.stop, self.today.next_heading(section)))

    def _rival_section(self, hunk: Hunk) -> range | None:
        """A section that upstream has added under the title of the user's new one, and the same parent."""
        if not (levels := self.base.new_sections(hunk)):
            return None
        parent = self.base.parent_for(self.base.home_of(hunk), levels[0])
        heading = self._new_titles.get((parent, plain(trimmed(hunk.new)[0])))
        return None if heading is None else range(heading, self.today.last_words(heading) + 1)

    def _rival_lines(self, hunk: Hunk, region: Hunk) -> range | None:
        """Lines that upstream has added at that place, and that are nearly the user's new ones."""
        text, near = trimmed(hunk.new), range(region.start, region.end)
        if not self.base.new_sections(hunk):
            near = self._in_section_of(hunk, near)
        own = [line for line in text if has_words(line)]
        if not own or (own[0], own[-1]) != (text[0], text[-1]):
            return None
        first, last = (self.matching.rival_of(line, near) for line in (own[0], own[-1]))
        if first is None or last is None or not 0 <= last - first < 2 * len(text):
            return None
        # It may be upstream's rewording of a line that the user's only resembles.
        if self.matching.rewords_a_lost_line(first):
            return None
        return range(first, last + 1)

    def _replaced(self, hunk: Hunk, start: int, end: int) -> Hunk | None:
        """The lines from `start` up to `end` are the hunk's, less the blank ones at its edges."""
        if (there := self.matching.together(start, end)) is None:
            return None
        lines, stop = self.today.lines, there + end - start
        after = self.today.filled_from(stop)
        if after < len(lines) and after != self.to.get(self.base.filled_from(end)):
            # What now follows must not lose its heading or its list item, nor come under a new heading.
            was = [level for at in range(start, end) if (level := self.base.level(at))]
            now = [] if self.base.fences[start] else heading_levels(hunk.new)
            if was != now and (self.today.level(after) or 7) > min(was + now):
                return None
            if not trimmed(hunk.new) and _indent(lines[after]) > _indent(lines[there]):
                return None
        first = max(there - (start - hunk.start), self.today.filled_above(there) + 1)
        return Hunk(first, min(stop + hunk.end - end, after), hunk.new)

    def _inserted(self, hunk: Hunk) -> Hunk | None:
        base, text = self.base, trimmed(hunk.new)
        if not text or (base.fences[hunk.start] and any(map(looks_like_fence, text))):
            return None
        above, below = base.filled_above(hunk.start), base.filled_from(hunk.end)
        gap_above = above < hunk.start - 1 or hunk.new[0].isspace()
        gap_below = below > hunk.end or hunk.new[-1].isspace()
        is_at_end = above >= base.last_words(base.section_of(above))
        if levels := base.new_sections(hunk):
            at, gap_above, gap_below = self._for_sections(above, below, min(levels)), True, True
        elif is_at_end:
            at = self._for_append(above, gap_above)
            if at and at - 1 != self.to.get(above):
                gap_above = gap_above or not continues(self.today.lines[at - 1], text[0])
        else:
            at = self._between(above, below, gap_above, gap_below)
        return None if at is None else self.today.spaced(at, text, gap_above, gap_below)

    def _for_sections(self, above: int, below: int, level: int) -> int | None:
        """New sections stay below the section that they followed, or else above the next one."""
        base, today = self.base, self.today
        is_last, own = base.next_heading(above) == len(base.lines), base.section_of(above)
        parents = [it for it in base.trail_of(above) if 1 < it.level < level]
        if is_last and not parents:
            return len(today.lines)
        if (section := self.section(own)) is not None and today.level(section) == base.level(own):
            at = today.next_heading(section)
            if (base.level(below) or 0) <= level:
                while (today.level(at) or 0) > level:
                    at = today.next_heading(at)
            if (today.level(at) or 0) <= level or at == self.to.get(below):
                return at
        if not parents and below in base.trails:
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
        if upper is None and lower is None and section is not None:
            own = range(max(section + 1, today.start), today.next_heading(section))
            upper = self.matching.version_of(above, [own], ALIKE_NEARBY)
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

    def _is_done(self, hunk: Hunk, start: int, end: int, stretch: range, theirs: Lines) -> bool:
        """Whether upstream made this very change, or removed the lines that the user removed."""
        old, was = [it for it in self.base.lines[start:end] if has_words(it)], _lines_at(self.base, stretch)
        if not old or any(at in self.to and has_words(self.base.lines[at]) for at in range(start, end)):
            return False
        if trimmed(hunk.new):
            return _holds(theirs, hunk.new) and not _holds(was, hunk.new) and set(old).isdisjoint(theirs)
        everywhere = range(len(self.today.lines))
        is_only_removal = {*trimmed(theirs)} <= {*was, "\n"}
        is_removed = is_only_removal or self.section(self.base.home_of(hunk)) is None
        return is_removed and all(
            self.matching.reworded(it, everywhere, ALIKE_NEARBY) is None for it in old[:20]
        )


def _lines_at(layout: Layout, stretch: range) -> Lines:
    return layout.lines[stretch.start : stretch.stop]


def _holds(lines: Lines, part: Lines) -> bool:
    return any(map(has_words, part)) and "".join(["\n", *trimmed(part)]) in "".join(["\n", *lines])


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
