"""Works out the sections of an overlay that turns one body into another."""

from collections.abc import Collection
from difflib import SequenceMatcher
from typing import NamedTuple

from skillgen.markdown.outline import Section, Trail, outline
from skillgen.markdown.text import trimmed
from skillgen.overlays.changes import addresses


class Claim(NamedTuple):
    """A section that is replaced or removed; or only its intro, the text above its subsections."""

    trail: Trail
    is_intro: bool = False


class Delta(NamedTuple):
    text: str
    replace: list[Claim]
    remove: list[Claim]
    before: list[tuple[Trail, Trail]]
    """New sections, each with the old one that it goes above."""


def derive(old: Section, new_body: str, replaced: Collection[Claim], appends: bool) -> Delta:
    """`replaced` sections stay so. Without `appends`, text added to a section replaces it."""
    new = outline(new_body)
    parts = addresses(old) | addresses(new)

    def inside(before: Section, after: Section, trail: Trail) -> Delta | None:
        """The changes below a heading that stays."""
        olds, news = before.children, after.children
        keys = [[(parts[child], child.heading.rstrip("\n")) for child in side] for side in (olds, news)]
        runs = SequenceMatcher(None, keys[0], keys[1]).get_opcodes()
        keeps_any = any(run[0] == "equal" for run in runs)
        replace: list[Claim] = []
        remove: list[Claim] = []
        places: list[tuple[Trail, Trail]] = []
        own, intro = _appended(before.text, after.text), Claim(trail, is_intro=True)
        if own and trail and not appends:
            own = None
        # An append goes below the subsections.
        if own is None or (own and keeps_any) or intro in replaced:
            if trail and not keeps_any and intro not in replaced:
                return None
            own = trimmed(after.text)
            (replace if own else remove).append(intro)
        text = _closed(own)
        for kind, start, end, first, last in runs:
            if kind == "equal":
                for old_child, new_child in zip(olds[start:end], news[first:last], strict=True):
                    delta = section(old_child, new_child, (*trail, old_child))
                    text, replace, remove = text + delta.text, replace + delta.replace, remove + delta.remove
                    places += delta.before
                continue
            remove += (Claim((*trail, child)) for child in olds[start:end])
            text += "".join(_closed(str(child)) for child in news[first:last])
            if start < len(olds):
                places += (((*trail, child), (*trail, olds[start])) for child in news[first:last])
        return Delta(text, replace, remove, places)

    def section(before: Section, after: Section, trail: Trail) -> Delta:
        delta = None if Claim(trail) in replaced else inside(before, after, trail)
        if delta == Delta("", [], [], []):
            return delta
        if delta is None:
            return Delta(_closed(str(after)), [Claim(trail)], [], [])
        return delta._replace(text=delta.text and _closed(after.heading) + delta.text)

    delta = inside(old, new, ())
    assert delta
    return delta._replace(text=trimmed(delta.text))


def _appended(before: str, after: str) -> str | None:
    before, after = trimmed(before), trimmed(after)
    return trimmed(after[len(before) :]) if after.startswith(before) else None


def _closed(text: str) -> str:
    return text and f"{trimmed(text)}\n"
