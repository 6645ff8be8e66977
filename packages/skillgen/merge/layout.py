"""What each line of a Markdown file belongs to: the frontmatter, a section, a code fence."""

import re
from bisect import bisect_left, bisect_right
from functools import cached_property
from itertools import accumulate

from skillgen.markdown.outline import Trail, outline
from skillgen.markdown.text import fence_around, fences, looks_like_fence
from skillgen.merge.line_diff import Hunk, Lines

OPENING = -1
"""Stands for the heading of the text above the first heading."""
_MAY_BE_HEADING = re.compile(r" {0,3}(?:#{1,6}\s|(?:=+|-+)\s*\Z)")
_RULE = re.compile(r" {0,3}(?:-{3,}|\*{3,}|_{3,})\s*\Z")


def body_start(lines: Lines) -> int:
    """The index of the first line below the frontmatter; 0 if there is none."""
    if not lines or lines[0].rstrip() != "---":
        return 0
    return next((at + 1 for at in range(1, len(lines)) if lines[at].rstrip() == "---"), 0)


def has_words(line: str) -> bool:
    return bool(re.search(r"\w", line)) and not looks_like_fence(line)


def trimmed(lines: Lines) -> Lines:
    """Without the blank lines at either end."""
    filled = [at for at, line in enumerate(lines) if not line.isspace()]
    return lines[filled[0] : filled[-1] + 1] if filled else ()


def heading_levels(lines: Lines) -> list[int]:
    """For lines that are seen without the text around them."""
    if not any(map(_MAY_BE_HEADING.match, lines)):
        return []
    return [trail[-1].level for trail in Layout(["\n", *lines]).trails.values()]


class Layout:
    """Lines are counted from 0, and a section is known by the line of its heading."""

    def __init__(self, lines: Lines, is_markdown: bool = True) -> None:
        """Any other text is all opening, with no fences."""
        self.lines, self.start = lines, body_start(lines) if is_markdown else 0
        self.body = "".join(lines[self.start :]) if is_markdown else ""
        self.root = outline(self.body)
        self.trails: dict[int, Trail] = {self.start + it[-1].line - 1: it for it in self.root.walk()}
        self.headings = [OPENING, *self.trails, len(lines)]
        self.title = self.headings[1] if [it.level for it in self.root.children] == [1] else None
        """The heading that is above all others, if there is one."""

    def lines_of(self, section: int) -> Lines:
        """Its heading and its own text. The opening has the frontmatter too."""
        return self.lines[max(section, 0) : self.next_heading(section)]

    def parents(self, section: int) -> list[int]:
        """The nearest comes last. The page's title counts as none, since it is above everything."""
        above = (self.start + it.line - 1 for it in self.trails.get(section, ())[:-1])
        return [it for it in above if it != self.title]

    def parent(self, section: int) -> int:
        return [OPENING, *self.parents(section)][-1]

    def parent_for(self, above: int, level: int) -> int:
        """The parent that a heading of that level would have, below that section."""
        around = (it for it in (*self.parents(above), above) if it != self.title)
        return [OPENING, *(it for it in around if (self.level(it) or level) < level)][-1]

    def home_of(self, hunk: Hunk) -> int:
        """The section of the lines that a hunk changes, or of the line above those that it adds."""
        start = self.filled_from(hunk.start)
        return self.section_of(start if start < hunk.end else self.filled_above(hunk.start))

    def new_sections(self, hunk: Hunk) -> list[int]:
        """The levels of the sections that a hunk adds whole."""
        is_between = hunk.start == hunk.end and self.level(hunk.start) is not None
        return heading_levels(hunk.new) if is_between and not self.fences[hunk.start] else []

    def depth(self, section: int) -> int:
        return len(self.parents(section))

    def section_of(self, at: int) -> int:
        return self.headings[bisect_right(self.headings, min(at, len(self.lines) - 1)) - 1]

    def trail_of(self, at: int) -> Trail:
        return self.trails.get(self.section_of(at), ())

    def next_heading(self, at: int) -> int:
        """The first below the line, or the end of the file."""
        return self.headings[min(bisect_right(self.headings, at), len(self.headings) - 1)]

    def level(self, at: int) -> int | None:
        """None for a line that is no heading. The end of the file closes every section, so it has 0."""
        if at == len(self.lines):
            return 0
        return self.trails[at][-1].level if at in self.trails else None

    def last_words(self, section: int) -> int:
        """The last line of the section's own text that is neither blank nor a rule."""
        at = self.next_heading(section) - 1
        floor = section + self.trails[section][-1].heading.count("\n") - 1 if section in self.trails else -1
        while at > max(floor, self.start - 1) and (self.lines[at].isspace() or _RULE.match(self.lines[at])):
            at -= 1
        return at

    def filled_above(self, at: int) -> int:
        """The nearest line above this one that is not blank, or -1."""
        return self._filled[bisect_left(self._filled, max(at, 0)) - 1]

    def filled_from(self, at: int) -> int:
        """The first line from this one on that is not blank, or the end of the file."""
        return self._filled[bisect_left(self._filled, min(at, len(self.lines)))]

    @cached_property
    def _filled(self) -> list[int]:
        """The lines that are not blank, between -1 and the end of the file."""
        return [-1, *(at for at, line in enumerate(self.lines) if not line.isspace()), len(self.lines)]

    def spaced(self, at: int, text: Lines, gap_above: bool, gap_below: bool) -> Hunk:
        """Inserts the text, with a blank line on each side that should have a gap and has none."""
        lead = ("\n",) if gap_above and at and not self.lines[at - 1].isspace() else ()
        tail = ("\n",) if gap_below and at < len(self.lines) and not self.lines[at].isspace() else ()
        return Hunk(at, at, (*lead, *text, *tail))

    @cached_property
    def fences(self) -> list[str | None]:
        """For the top of each line, and for the end: the line that opened the code fence around it."""
        body = self.lines[self.start :]
        tops, found = [0, *accumulate(map(len, body))], fences(self.body)
        openings = {top: line.strip() for top, line in zip(tops, body, strict=False)}
        around = (fence_around(found, top) for top in tops)
        return [None] * self.start + [openings[fence.start] if fence else None for fence in around]
