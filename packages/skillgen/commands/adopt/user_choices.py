"""The parts that the user names as their own, where the text that they edited cannot be found."""

import shlex
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from skillgen.errors import ConflictError, Problem, fault, suggest
from skillgen.markdown.outline import Index, label
from skillgen.merge.fields import field_ranges, value_in
from skillgen.merge.layout import OPENING, Layout
from skillgen.merge.line_diff import Lines
from skillgen.overlays.changes import INTRO


class PagePart(NamedTuple):
    """A field, or a heading with its own text."""

    kind: str
    name: str
    number: int = 1
    """Tells apart sections of one name."""


class UserChoices(NamedTuple):
    sections: Sequence[str] = ()
    fields: Sequence[str] = ()
    files: Sequence[str] = ()

    def parts(self, *pages: Lines) -> set[PagePart]:
        """A named section comes with its subsections."""
        found = {PagePart("field", key) for key in self.fields}
        for layout in map(Layout, pages if self.sections else ()):
            index = Index(layout.root)
            named = {trail[-1] for it in self.sections for trail in index.find(it)}
            intros = {
                trail[-1] for it in self.sections for trail in index.find(it.removesuffix(f" > {INTRO}"))
            }
            for part, lines in parts_of(layout).items():
                trail = layout.trail_of(lines.start)
                is_named = (
                    part.name in self.sections or named.intersection(trail) or intros.intersection(trail[-1:])
                )
                if part.kind == "section" and is_named:
                    found.add(part)
        return found

    def check(self, path: str, pages: Sequence[Lines], files: Collection[str]) -> None:
        parts = [part for page in pages for part in parts_of(Layout(page))]
        unknown = [("section", it) for it in self.sections if not UserChoices([it]).parts(*pages)]
        unknown += (("field", it) for it in self.fields if PagePart("field", it) not in parts)
        unknown += (("file", it) for it in self.files if it not in files)
        for kind, name in unknown:
            known = files if kind == "file" else [it.name for it in parts if it.kind == kind and it.name]
            raise fault(path, None, f'no {kind} "{name}"', suggest(name, known, f"Its {kind}s"))


def parts_of(layout: Layout) -> dict[PagePart, range]:
    """In order. The title is left out of the names, so that changing it does not rename every section."""
    parts = {
        PagePart("field", key): lines for key, lines in field_ranges(layout.lines).items() if layout.start
    }
    seen: Counter[str] = Counter()
    for start, end in pairwise(layout.headings):
        trail = layout.trails.get(start, ())
        name = label(trail[1:] if trail and trail[0].level == 1 else trail) or INTRO
        seen[name] += 1
        parts[PagePart("section", name, seen[name])] = range(layout.start if start == OPENING else start, end)
    return parts


def differing(one: Lines, other: Lines) -> list[PagePart]:
    ones, others = _texts(one), _texts(other)

    def meaning(part: PagePart, lines: Lines) -> object:
        return value_in(part.name, lines) if part.kind == "field" else "".join(lines).strip()

    parts = [it for it in ones | others if meaning(it, ones.get(it, ())) != meaning(it, others.get(it, ()))]
    return sorted(parts, key=lambda part: part.kind == "field")


def taken(into: Lines, source: Lines, parts: Collection[PagePart]) -> list[str]:
    """`into`, with those parts as `source` has them, or lacks them."""
    kept, given = _texts(into), _texts(source)
    order = [part for part in kept if part in given or part not in parts]
    for above, part in pairwise(given):
        if part in parts and part not in kept:
            order.insert(order.index(above) + 1 if above in order else len(order), part)
    head: list[str] = []
    body: list[str] = []
    for before, part in pairwise([*order[:1], *order]):
        if part.kind == "section" and body and not body[-1].isspace() and (part in parts or before in parts):
            body.append("\n")
        (head if part.kind == "field" else body).extend((given if part in parts else kept)[part])
    return ["---\n", *head, "---\n", *body]


def _texts(page: Lines) -> dict[PagePart, Lines]:
    return {part: page[lines.start : lines.stop] for part, lines in parts_of(Layout(page)).items()}


def cannot_tell(path: str, parts: Iterable[PagePart], is_recorded: bool) -> ConflictError:
    flags = " ".join(dict.fromkeys(f"--{it.kind} {shlex.quote(it.name)}" for it in parts))
    cause = "the pack has changed since this was generated, and git does not have the generated text"
    fix = f"run again with the skill's id and those of these that you edited: {flags}"
    if not is_recorded:
        cause = "this is a version of the pack's skill, but no manifest says which"
        fix += "; if you edited none, run `skillgen emit --force`, which saves a copy"
    return ConflictError(Problem(path, None, cause, fix))
