"""Finds the headings and prose of a body with a CommonMark parser, so code fences hide nothing."""

import re
from collections.abc import Iterator

from attrs import Factory, define
from markdown_it import MarkdownIt
from markdown_it.token import Token

_BLOCKS = MarkdownIt("commonmark").enable("table").disable("inline")
_PICTURES = re.compile(r"\[?!\[[^\][]*+\]\([^()]*+\)(?:\]\([^()]*+\))?")


@define(eq=False)
class Section:
    """A heading and what follows it. The root of an outline has level 0 and no heading."""

    level: int
    title: str
    heading: str
    text: str
    line: int = 1
    children: list["Section"] = Factory(list)

    def __str__(self) -> str:
        return self.heading + self.text + "".join(map(str, self.children))

    def walk(self, trail: tuple["Section", ...] = ()) -> Iterator[tuple["Section", ...]]:
        """For each section below this one, in order: the sections that lead to it, then itself."""
        for child in self.children:
            yield (*trail, child)
            yield from child.walk((*trail, child))


def outline(body: str) -> Section:
    """The body as a tree of sections; `str()` of it gives the same bytes back."""
    starts = [0, *(newline.end() for newline in re.finditer("\n", body)), len(body)]
    open_sections, position = [Section(0, "", "", "")], 0
    for token, title in _top_level(body, "heading_open"):
        first, last = token.map or (0, 0)
        open_sections[-1].text = body[position : starts[first]]
        position = starts[last]
        section = Section(
            int(token.tag[1]), " ".join(title.split()), body[starts[first] : position], "", first + 1
        )
        while open_sections[-1].level >= section.level:
            open_sections.pop()
        open_sections[-1].children.append(section)
        open_sections.append(section)
    open_sections[-1].text = body[position:]
    return open_sections[0]


def first_prose(body: str) -> str:
    """The first paragraph that is more than pictures, on one line; empty if there is none."""
    paragraphs = (text for _, text in _top_level(body, "paragraph_open") if _PICTURES.sub("", text).strip())
    return " ".join(next(paragraphs, "").split())


def _top_level(body: str, kind: str) -> Iterator[tuple[Token, str]]:
    tokens = _BLOCKS.parse(body)
    for index, token in enumerate(tokens):
        if token.type == kind and token.level == 0:
            yield token, tokens[index + 1].content
