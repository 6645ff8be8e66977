"""What each line of a Markdown file belongs to: the frontmatter, a section, a code fence."""

import re
from bisect import bisect_right
from functools import cached_property
from itertools import accumulate

from skillgen.markdown.outline import Trail, outline
from skillgen.markdown.text import fence_around, fences
from skillgen.merge.line_diff import Lines

OPENING = -1
"""Stands for the heading of the text above the first heading."""
_RULE = re.compile(r" {0,3}(?:-{3,}|\*{3,}|_{3,})\s*\Z")


def body_start(lines: Lines) -> int:
    """The index of the first line below the frontmatter; 0 if there is none."""
    if not lines or lines[0].rstrip() != "---":
        return 0
    return next((at + 1 for at in range(1, len(lines)) if lines[at].rstrip() == "---"), 0)


class Layout:
    """Lines are counted from 0, and a section is known by the line of its heading."""

    def __init__(self, lines: Lines) -> None:
        self.lines, self.start = lines, body_start(lines)
        self.root = outline("".join(lines[self.start :]))
        self.trails: dict[int, Trail] = {self.start + it[-1].line - 1: it for it in self.root.walk()}
        self.headings = [OPENING, *self.trails, len(lines)]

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
        return next((it for it in range(at - 1, -1, -1) if not self.lines[it].isspace()), -1)

    def filled_from(self, at: int) -> int:
        """The first line from this one on that is not blank, or the end of the file."""
        return next(
            (it for it in range(at, len(self.lines)) if not self.lines[it].isspace()), len(self.lines)
        )

    @cached_property
    def fences(self) -> list[str | None]:
        """For the top of each line, and for the end: the line that opened the code fence around it."""
        body = self.lines[self.start :]
        tops, found = [0, *accumulate(map(len, body))], fences("".join(body))
        openings = {top: line.strip() for top, line in zip(tops, body, strict=False)}
        around = (fence_around(found, top) for top in tops)
        return [None] * self.start + [openings[fence.start] if fence else None for fence in around]
