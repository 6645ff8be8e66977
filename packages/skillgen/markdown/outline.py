"""Finds the headings and prose of a body with a CommonMark parser, so code fences hide nothing."""

import re
from collections.abc import Iterator

from attrs import Factory, define
from markdown_it import MarkdownIt
from markdown_it.token import Token

from skillgen.errors import fault

_DEEPEST = 100
_BLOCKS = MarkdownIt("commonmark", {"maxNesting": _DEEPEST})
_TABLE = re.compile(r".*\|.*\n[ |:]*+-[-| :]*+(?:\n|\Z)")
_MAY_OPEN = re.compile(r"(?m)^ {0,3}(?:```|~~~|<)")
_HTML_ENDS = (("<!--", "-->"), ("<?", "?>"), ("<![CDATA[", "]]>"), ("<!", ">"))
_PROSE_IS_WITHIN = 64 * 1024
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


def outline(body: str, path: str | None = None) -> Section:
    """The body as a tree of sections; `str()` of it gives the same bytes back."""
    starts = [0, *(newline.end() for newline in re.finditer("\n", body)), len(body)]
    open_sections, position = [Section(0, "", "", "")], 0
    headings = _TopLevel(body, "heading_open")
    if headings.is_cut_short:
        raise fault(path, 1, f"lists or quotes nest past the limit of {_DEEPEST} levels", "flatten them")
    for token, title in headings.found():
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


def missing_end(text: str) -> str | None:
    """The line that would close a code fence or an HTML block which `text` leaves open, if it leaves one."""
    if not _MAY_OPEN.search(text):
        return None
    # A block that is still open swallows a heading put after it.
    tokens = _LastBlock(f"{text}\n\n#\n")
    if tokens.last.type == "fence":
        return tokens.last.markup
    if tokens.last.type != "html_block":
        return None
    opening = tokens.last.content.lstrip()
    if tag := re.match(r"<([a-zA-Z]+)", opening):
        return f"</{tag[1]}>"
    return next(end for start, end in _HTML_ENDS if opening.startswith(start))


def first_prose(body: str) -> str:
    """The first paragraph that is neither a table nor only pictures, on one line; empty if there is none."""
    paragraphs = (text for _, text in _TopLevel(body[:_PROSE_IS_WITHIN], "paragraph_open").found())
    prose = (text for text in paragraphs if not _TABLE.match(text) and _PICTURES.sub("", text).strip())
    return " ".join(next(prose, "").split())


class _TopLevel(list[Token]):
    """Takes the parser's tokens and keeps one kind, since all of them would be 200 times the text's size."""

    def __init__(self, body: str, kind: str) -> None:
        self.kind, self.is_cut_short = kind, False
        _BLOCKS.block.parse(body, _BLOCKS, {}, self)

    def append(self, token: Token) -> None:
        self.is_cut_short |= token.level >= _DEEPEST - 1
        if len(self) % 2 or (token.type == self.kind and not token.level):
            super().append(token)

    def found(self) -> Iterator[tuple[Token, str]]:
        """Each opening token, and the text that it opens."""
        return ((token, inline.content) for token, inline in zip(self[::2], self[1::2], strict=True))


class _LastBlock(list[Token]):
    """Takes the parser's tokens and keeps only the last, to save memory as `_TopLevel` does."""

    def __init__(self, body: str) -> None:
        _BLOCKS.block.parse(body, _BLOCKS, {}, self)

    def append(self, token: Token) -> None:
        self.last = token
