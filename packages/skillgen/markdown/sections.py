"""Finds and splices the sections of an outline. Text that is not named keeps its bytes."""

import hashlib
import re
from collections.abc import Callable, Sequence

from skillgen.files.tree import File
from skillgen.markdown.outline import Section
from skillgen.markdown.text import trimmed

Trail = tuple[Section, ...]
"""The sections that lead to one, then itself."""

_LIST_ITEM = re.compile(r" {0,3}(?:([-*+])|[0-9]{1,9}([.)]))[ \t]|(\|)")


def label(trail: Trail) -> str:
    return " > ".join(section.title for section in trail)


def part_digest(part: Section | str | File) -> str:
    """What an overlay's `based-on` holds, to notice that a part it replaces has changed upstream."""
    if isinstance(part, File):
        return part.digest()[:12]
    return hashlib.sha256(str(part).strip().encode()).hexdigest()[:12]


class Index:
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
