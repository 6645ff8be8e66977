"""Works out the sections of an overlay that turns one body into another."""

from collections.abc import Collection
from typing import NamedTuple

from skillgen.adoption.blocks import bare
from skillgen.resolver.edits import Part, addresses
from skillgen.resolver.render import trimmed
from skillgen.resolver.sections import Trail
from skillgen.text.markdown import Section, outline


class Claim(NamedTuple):
    """A section that is replaced or removed; or only its intro, the text above its subsections."""

    trail: Trail
    is_intro: bool = False


class Delta(NamedTuple):
    text: str
    replace: list[Claim]
    remove: list[Claim]


class Grain(NamedTuple):
    """How fine an overlay is to be. A coarser one leaves less room for a heading to be mistaken."""

    depth: int
    """A changed section this deep is replaced whole."""
    moves: bool = False
    """Whether to place a new section by removing those after it and writing them again."""


def derive(old: Section, new_body: str, grain: Grain, replaced: Collection[Claim]) -> Delta | None:
    """None if no overlay can say it. `replaced` are the sections that the project's overlay replaces."""
    new = outline(new_body)
    old_parts, new_parts = addresses(old), addresses(new)

    def inside(before: Section, after: Section, trail: Trail) -> Delta | None:
        """The changes below a heading that stays."""
        olds = {old_parts[child]: child for child in before.children}
        pairs = _kept(olds, [(new_parts[child], child) for child in after.children])
        added = after.children[len(pairs) :]
        is_top = not trail or (len(trail) == 1 and before.level == 1)
        if any(new_parts[child] in olds for child in added) and not (grain.moves and is_top):
            return None
        kept = {child for child, _ in pairs}
        replace: list[Claim] = []
        remove = [Claim((*trail, child)) for child in before.children if child not in kept]
        own, intro = _appended(before.text, after.text), Claim(trail, is_intro=True)
        # An append goes below the subsections.
        if own is None or (own and pairs) or intro in replaced:
            if trail and not pairs and intro not in replaced:
                return None
            own = trimmed(after.text)
            (replace if own else remove).append(intro)
        text = _closed(own)
        for old_child, new_child in pairs:
            delta = section(old_child, new_child, (*trail, old_child))
            text, replace, remove = text + delta.text, replace + delta.replace, remove + delta.remove
        return Delta(text + "".join(_closed(str(child)) for child in added), replace, remove)

    def section(before: Section, after: Section, trail: Trail) -> Delta:
        delta = None if Claim(trail) in replaced else inside(before, after, trail)
        if delta == Delta("", [], []):
            return delta
        if delta is None or len(trail) >= grain.depth:
            return Delta(_closed(str(after)), [Claim(trail)], [])
        return delta._replace(text=delta.text and _closed(after.heading) + delta.text)

    delta = inside(old, new, ())
    return delta and delta._replace(text=trimmed(delta.text))


def undone(claims: Collection[Claim], upstream: Section, before: str, after: str) -> set[Claim]:
    """The claims on sections that an edit puts back as upstream has them."""
    parts = addresses(upstream)
    versions = [{part: it for it, part in addresses(outline(body)).items()} for body in (before, after)]

    def text(section: Section | None, claim: Claim) -> str | None:
        return trimmed(section.text if claim.is_intro else str(section)) if section else None

    def is_undone(claim: Claim) -> bool:
        section = claim.trail[-1] if claim.trail else upstream
        old, new = (text(version.get(parts[section]), claim) for version in versions)
        return old != new == text(section, claim)

    return set(filter(is_undone, claims))


def _kept(olds: dict[Part, Section], news: list[tuple[Part, Section]]) -> list[tuple[Section, Section]]:
    """The sections at the start that both have, in one order and under one heading."""
    pairs: list[tuple[Section, Section]] = []
    for part, new in news:
        old = olds.get(part)
        if not old or old.heading.rstrip("\n") != new.heading.rstrip("\n"):
            break
        if pairs and old.line < pairs[-1][0].line:
            break
        pairs.append((old, new))
    return pairs


def _appended(before: str, after: str) -> str | None:
    before, after = trimmed(before), trimmed(after)
    return trimmed(after[len(before) :]) if after.startswith(before) else None


def _closed(text: str) -> str:
    return text and f"{bare(text)}\n"
