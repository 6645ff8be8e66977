"""Which skills a run is about."""

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from skillgen.errors import Report, suggest
from skillgen.model.pack import Draft, Pack


class Named(NamedTuple):
    """A skill that the user named, and where."""

    name: str
    path: str | None = None
    line: int | None = None
    optional: bool = False
    """It may belong to a pack that this run leaves out."""


class Selection(NamedTuple):
    only: frozenset[str] | None
    excluded: dict[str, Named]
    """By the path of the skill's or overlay's file."""
    elsewhere: frozenset[str] = frozenset()
    """Skills of packs that this run leaves out. The project's overlays on them are idle."""

    def has(self, skill_id: str) -> bool:
        return self.only is None or skill_id in self.only


def select(
    packs: Sequence[Pack], skills: Iterable[Named], exclude: Iterable[Named], report: Report
) -> Selection:
    skills, exclude = list(skills), list(exclude)
    if not (skills or exclude):
        return Selection(None, {})
    known = dict.fromkeys(draft.id for pack in packs for draft in pack.skills)
    for named in skills:
        if named.name not in known and not named.optional:
            report.error(
                named.path, named.line, f'unknown skill "{named.name}"', suggest(named.name, known, "Skills")
            )
    excluded: dict[str, Named] = {}
    by_id: dict[str, list[tuple[Pack, Draft]]] = {}
    for pack in packs if exclude else ():
        for draft in (*pack.skills, *pack.overlays):
            by_id.setdefault(draft.id, []).append((pack, draft))
    for named in exclude:
        prefix, _, skill_id = named.name.rpartition("/")
        found = [
            draft.path
            for pack, draft in by_id.get(skill_id, [])
            if prefix in ("", pack.name, pack.location.spec.rstrip("/"))
        ]
        if prefix and not found:
            below = f"{named.name.rstrip('/')}/"
            found = [
                d.path
                for pack in packs
                for d in pack.skills
                if f"{folder_in_pack(pack, d.path)}/".startswith(below)
            ]
        excluded |= dict.fromkeys(found, named)
        if not (found or named.optional):
            names = (
                [f"{pack.name}/{draft.id}" for pack in packs for draft in pack.skills] if prefix else known
            )
            cause = f'cannot exclude "{named.name}": no such skill'
            report.error(named.path, named.line, cause, suggest(named.name, names, "Skills"))
    return Selection(frozenset(named.name for named in skills) or None, excluded)


def folder_in_pack(pack: Pack, path: str) -> str:
    """`PACK/path/to/folder`, which tells apart two skills of one pack that have one id."""
    inside = os.path.dirname(path)[len(pack.location.folder) :]
    return f"{pack.name}/{inside.replace(os.sep, '/').lstrip('/')}"
