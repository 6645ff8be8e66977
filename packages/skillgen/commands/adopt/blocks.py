"""A body as a flat run of blocks, each a heading and its own text, which are merged one by one."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from itertools import pairwise

from skillgen.commands.adopt.merge import merge, merge_text
from skillgen.markdown.outline import Section, outline
from skillgen.markdown.sections import Index
from skillgen.overlays.address import BODY, Address, Step, addresses
from skillgen.overlays.edits import INTRO

Blocks = Mapping[Address, str]
_TITLE = Address((Step("", 0),))
"""The skill's opening H1, whatever its words are."""


class ClashError(Exception):
    """Both sides changed these blocks. None are given when it is their order that clashes."""

    def __init__(self, parts: Iterable[Address] = ()) -> None:
        self.parts = list(parts)


@lru_cache(maxsize=4)
def blocks_of(body: str, titled: bool = True) -> Blocks:
    """Parsing is most of what adopting costs, and the versions of one skill are mostly the same text."""
    root = outline(body)
    parts = _parts(root) if titled else addresses(root)
    return {parts[section]: section.heading + section.text for section in _in_order(root)}


def _in_order(root: Section) -> list[Section]:
    return [root, *(trail[-1] for trail in root.walk())]


def _parts(root: Section) -> dict[Section, Address]:
    """The skill's title is left out of the addresses, so that changing it does not move every section."""
    parts = addresses(root)
    if not root.children or root.children[0].level > 1:
        return parts
    title = root.children[0]
    parts |= addresses(title) | {title: _TITLE}
    # Another H1 gets a negative number, since it may share its words with a section below the title.
    for other in root.children[1:]:
        parts |= addresses(other, Address((Step(other.title, -parts[other].steps[0].number),)))
    return parts


def name_of(part: Address) -> str:
    """What `--section` calls a block."""
    return " > ".join(step.title for step in part.steps) or INTRO


def named_parts(selector: str, *bodies: str) -> set[Address]:
    """The sections of that name, with their subsections."""
    if selector == INTRO:
        return {BODY, _TITLE}
    found: set[Address] = set()
    for root in map(outline, bodies):
        parts = _parts(root)
        found.update(parts[below] for trail in Index(root).find(selector) for below in _in_order(trail[-1]))
    return found


def bare(text: str | None) -> str | None:
    """Without the blank lines that end it."""
    return text and re.sub(r"(?<=\n)[ \t\n]+\Z", "", text.removesuffix("\n") + "\n").lstrip("\n")


def differing(one: Blocks, other: Blocks) -> list[Address]:
    return [part for part in {**one, **other} if bare(one.get(part)) != bare(other.get(part))]


def taken(into: Blocks, source: Blocks, parts: Collection[Address]) -> Blocks:
    """`into`, with those parts as `source` has them, or lacks them."""
    order = [part for part in into if part in source or part not in parts]
    for above, part in pairwise(source):
        if part in parts and part not in into:
            place = order.index(above) + 1 if above in order else len(order)
            while place < len(order) and len(order[place].steps) > len(part.steps):
                place += 1
            order.insert(place, part)
    return {part: (source if part in parts else into)[part] for part in order}


def joined(blocks: Blocks, like: Blocks) -> str:
    """A blank line is put between blocks that are not neighbours in `like`."""
    next_in_like = dict(pairwise(like))
    pieces = [
        text if next_in_like.get(part) == after or not text.strip() else f"{bare(text)}\n"
        for (part, text), (after, _) in pairwise(blocks.items())
    ]
    return "".join([*(p if p.endswith("\n") or not p else f"{p}\n" for p in pieces), [*blocks.values()][-1]])


def merge_blocks(base: Blocks, mine: Blocks, theirs: Blocks, titled: bool = True) -> Blocks:
    if list(base.items()) == list(theirs.items()):
        return mine
    texts = {part: _merged(base.get(part), mine.get(part), theirs.get(part)) for part in {**mine, **theirs}}
    clashes = [part for part, text in texts.items() if text is False]
    kept = {part: text for part, text in texts.items() if isinstance(text, str)}
    # A subsection that one side added is lost without the parent that the other side removed.
    clashes += [part for part in kept if part.steps and texts.get(part.parent) is None]
    if clashes:
        raise ClashError(clashes)
    orders = [[part for part in blocks if part in kept] for blocks in (base, mine, theirs)]
    for mine_first in (False, True):
        order = merge(orders[0], orders[1], orders[2], mine_first=mine_first) or []
        merged = {part: kept[part] for part in order}
        if len(merged) == len(kept) and list(blocks_of(joined(merged, theirs), titled)) == list(merged):
            return merged
    raise ClashError


def _merged(base: str | None, mine: str | None, theirs: str | None) -> str | bool | None:
    """One block; None if it is gone, and False if the sides clash."""
    if bare(mine) in (bare(base), bare(theirs)):
        return theirs
    gap = "\n" * bool(theirs and theirs.endswith("\n\n"))
    if bare(theirs) == bare(base):
        return mine if not mine or mine.endswith("\n\n") else mine + gap
    if mine is None or theirs is None:
        return False
    text = merge_text(*(bare(side) or "" for side in (base or mine[: mine.find("\n") + 1], mine, theirs)))
    return False if text is None else text + gap


def alike(one: str, other: str) -> bool:
    """Whether two bodies are equal, but for blank lines around sections and at one seam in each."""
    if one == other:
        return True
    ones, others = blocks_of(one), blocks_of(other)
    if list(ones) != list(others):
        return False
    for part in differing(ones, others):
        lines, other_lines = (
            re.findall(r"(?m)^([ \t\n]*\n|)(.*[^ \t\n].*)", b[part]) for b in (ones, others)
        )
        if [line for _, line in lines] != [line for _, line in other_lines]:
            return False
        if sum(a != b for a, b in zip(lines[2:], other_lines[2:], strict=True)) > 1:
            return False
    return True
