"""Which skills a run is about."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from skillgen.discovery.select import Finder
from skillgen.errors import Report, suggest
from skillgen.model.entry import USUAL_REACH, Reach
from skillgen.model.pack import Candidate, Draft, Pack
from skillgen.model.targets import Target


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
    """By the key of the skill's or overlay's draft."""
    ignored_overlays: frozenset[str] = frozenset()
    """Skills that this run leaves out, or whose packs it does. The project's overlays on them are ignored."""
    listed: tuple[Named, ...] = ()
    """The entries of the project's `skills`, unless `--skill` replaced them."""
    reaches: Mapping[str, frozenset[Reach]] = {}
    """Where a skill goes, by its draft's key and by its id. One that is not here goes to the usual places."""

    @property
    def is_by_list(self) -> bool:
        """Whether the project's `skills` decides the run, and no command has narrowed or widened it since."""
        return bool(self.listed) and self.only == frozenset(named.name for named in self.listed)

    def excludes_by_pack(self, draft: Draft) -> bool:
        """Whether it is excluded as `PACK/ID`, which singles it out, and not along with its whole skill."""
        return draft.key in self.excluded and "/" in self.excluded[draft.key].name

    def has(self, skill_id: str) -> bool:
        return self.only is None or skill_id in self.only

    def sends(self, key_or_id: str, target: Target) -> bool:
        """Whether the target's folder gets this draft, or some draft of this skill."""
        return target.serves is None or not target.serves.isdisjoint(
            self.reaches.get(key_or_id, [USUAL_REACH])
        )


class DraftFinder:
    """Asks a `Finder` for a whole run, in which a name is `ID`, `PACK/ID` or `PACK/FOLDER`."""

    def __init__(self, packs: Sequence[Pack]) -> None:
        self._drafts = Finder(
            (draft, named)
            for pack in packs
            for draft in (*pack.skills, *pack.overlays)
            for named in _in_run(pack, draft.id, "" if draft.is_overlay else folder_in_pack(pack, draft.path))
        )
        self._left_out = Finder(
            (it, named)
            for pack in packs
            for it in pack.offer.left_out
            for named in _in_run(pack, it.id, f"{pack.name}/{it.paths[0]}")
        )

    def find(self, name: str) -> list[Draft]:
        """The skills and overlays that the name means."""
        return self._drafts.with_id(name) or self._drafts.within(_as_folder(name))

    def is_left_out(self, name: str) -> bool:
        """Whether the name means a skill or a copy that the project does not get anyway."""
        return bool(self._left_out.with_id(name) or self._left_out.within(_as_folder(name)))


def _in_run(pack: Pack, skill_id: str, folder: str) -> Iterator[Candidate]:
    """A skill under each of the names that it has in a run."""
    yield Candidate(skill_id, (folder,) if folder else ())
    for prefix in {pack.name, pack.location.spec.rstrip("/")}:
        yield Candidate(f"{prefix}/{skill_id}", ())


def _as_folder(name: str) -> str:
    """A bare word is only ever an id, even where a pack has that name."""
    return name.rstrip("/") if "/" in name else ""


def select(
    packs: Sequence[Pack], skills: Iterable[Named], exclude: Iterable[Named], report: Report
) -> Selection:
    skills, exclude = list(skills), list(exclude)
    excluded = {
        draft.key: Named(draft.id, choice.path, choice.line)
        for pack in packs
        for draft in ((*pack.skills, *pack.overlays) if pack.offer.excluded else ())
        if (choice := pack.offer.excluded.get(draft.key))
    }
    left_out = frozenset(it.id for pack in packs for it in pack.offer.left_out)
    if not (skills or exclude):
        return Selection(None, excluded, left_out, (), _reaches(packs))
    known = dict.fromkeys(draft.id for pack in packs for draft in pack.skills)
    for named in skills:
        if named.name not in known and not named.optional:
            fix = suggest(named.name, known, "Skills")
            for pack in packs:
                if any(it.id == named.name for it in pack.offer.left_out):
                    fix = f"take it with `skillgen add {pack.location.spec} --skill {named.name}`"
            report.error(named.path, named.line, f'unknown skill "{named.name}"', fix)
    finder = DraftFinder(packs if exclude else ())
    for named in exclude:
        found = finder.find(named.name)
        excluded |= {draft.key: named for draft in found}
        if not (found or named.optional or finder.is_left_out(named.name)):
            full_names = (f"{pack.name}/{draft.id}" for pack in packs for draft in pack.skills)
            names = full_names if "/" in named.name else known
            cause = f'cannot exclude "{named.name}": no such skill'
            report.error(named.path, named.line, cause, suggest(named.name, names, "Skills"))
    listed = tuple(named for named in skills if named.path)
    return Selection(
        frozenset(named.name for named in skills) or None, excluded, left_out, listed, _reaches(packs)
    )


def _reaches(packs: Sequence[Pack]) -> dict[str, frozenset[Reach]]:
    """The project's own version of a pack's skill goes where that skill would."""
    found: dict[str, frozenset[Reach]] = {}
    for pack in packs:
        for draft in pack.skills:
            if reaches := pack.offer.reaches.get(draft.key):
                found |= {it: reaches.union(found.get(it, ())) for it in (draft.key, draft.id)}
            elif pack.location.kind == "project" and draft.id in found:
                found[draft.key] = found[draft.id]
    return found


def folder_in_pack(pack: Pack, path: str) -> str:
    """`PACK/path/to/folder`, which tells apart two skills of one pack that have one id."""
    inside = os.path.dirname(path)[len(pack.location.folder) :]
    return f"{pack.name}/{inside.replace(os.sep, '/').lstrip('/')}"
