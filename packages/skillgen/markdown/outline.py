"""A body as a tree of sections, found with a CommonMark parser so that code fences hide nothing."""

import re
from collections.abc import Callable, Iterator, Sequence

from attrs import Factory, define
from markdown_it import MarkdownIt
from markdown_it.token import Token

from skillgen.errors import fault
from skillgen.markdown.text import trimmed

_LIST_ITEM = re.compile(r" {0,3}(?:([-*+])|[0-9]{1,9}([.)]))[ \t]|(\|)")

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


Trail = tuple[Section, ...]
"""The sections that lead to one, then itself."""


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


def label(trail: Trail) -> str:
    return " > ".join(section.title for section in trail)


class SectionFinder:
    """The sections below a root, by title."""

    def __init__(self, root: Section) -> None:
        self.trails = list(root.walk())
        self.by_title: dict[str, list[Trail]] = {}
        for trail in self.trails:
            self.by_title.setdefault(trail[-1].title.casefold(), []).append(trail)

    def find(self, selector: str) -> list[Trail]:
        """The sections that `Title` or `Parent > Child` names. Case counts only to settle a tie."""
        selector = " ".join(selector.split())
        for fold in (str, str.casefold):
            for wanted in (selector, selector.lstrip("#").lstrip()):
                if found := self._matching(wanted, fold):
                    return found
        return []

    def _matching(self, selector: str, fold: Callable[[str], str]) -> list[Trail]:
        steps = selector.split(" > ")
        # A title may itself hold " > ", so the last title may begin at any step.
        for start in range(len(steps)):
            title, parents = " > ".join(steps[start:]), list(map(fold, steps[:start]))
            found = [t for t in self.by_title.get(title.casefold(), []) if fold(t[-1].title) == fold(title)]
            above = {t: list(map(fold, label(t[:-1]).split(" > "))) for t in found}
            direct = [t for t in found if above[t][len(above[t]) - start :] == parents]
            if found := direct or [t for t in found if _in_order(parents, above[t])]:
                return found
        return []


def _in_order(wanted: Sequence[str], titles: Sequence[str]) -> bool:
    rest = iter(titles)
    return all(title in rest for title in wanted)


def moved(section: Section, by: int) -> Section:
    """A copy with every heading `by` levels deeper."""
    level = min(max(section.level + by, 1), 6)
    heading = section.heading if level == section.level else f"{'#' * level} {section.title}\n"
    children = [moved(child, by) for child in section.children]
    return Section(level, section.title, heading, section.text, section.line, children)


def last_below(section: Section) -> Section:
    while section.children:
        section = section.children[-1]
    return section


def append_text(section: Section, text: str) -> None:
    """Adds to a section's own text, above the blank lines that end it."""
    text = trimmed(text)
    words = section.text.rstrip(" \t\n")
    end = section.text.find("\n", len(words)) + 1 if words else 0
    kept, blanks = (section.text[:end], section.text[end:]) if end or not words else (section.text + "\n", "")
    if section.heading and not section.heading.endswith("\n"):
        section.heading += "\n"
    gap = "" if continues(kept, text) or not (kept or section.heading) else "\n"
    section.text = kept + gap + text + blanks


def continues(before: str, text: str) -> bool:
    """Whether `text` goes on with the list or table that ends `before`, which a blank line would break."""
    new = _LIST_ITEM.match(text)
    if not new or (new[3] and re.match(r".*\n[ |:]*-[-| :]*\n", text)):
        return False
    last = next(
        (line for line in reversed(before.split("\n")) if line and not line.startswith(("  ", "\t"))), ""
    )
    old = _LIST_ITEM.match(last)
    return bool(old and old.groups() == new.groups())


def spliced(root: Section, touched: set[Section], added: set[Section]) -> str:
    """The outline as text, with a blank line between a heading and text where either is new."""
    pieces, previous = [root.text], root
    for trail in root.walk():
        section = trail[-1]
        if (previous in touched or section in added) and pieces[-1].strip():
            ending = pieces[-1][len(pieces[-1].rstrip(" \t\n")) :]
            pieces.append("\n" * max(2 - ending.count("\n"), 0))
        pieces.append(section.heading + section.text)
        previous = section
    if previous in touched:
        pieces[-1] = pieces[-1].rstrip("\n") + "\n" if pieces[-1].strip() else pieces[-1]
    return "".join(pieces)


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
