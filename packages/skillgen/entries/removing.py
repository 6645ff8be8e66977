"""Takes skills out of entries, and finds what that leaves with nothing to refer to."""

import posixpath
from collections.abc import Sequence
from functools import cached_property

from attrs import evolve, frozen

from skillgen.discovery.offer import path_in_pack
from skillgen.edits.scope import is_emitted
from skillgen.entries.changes import ConfigText, unmatched_exclusions, with_config
from skillgen.errors import Report, SkillgenError, fault, suggest
from skillgen.load import load
from skillgen.loader.graph import PackReference
from skillgen.model.entry import PackEntry
from skillgen.project.edit_config import without_items, without_values
from skillgen.resolver.resolve import Loaded, Resolver
from skillgen.run import Run
from skillgen.yaml.reader import as_flag


@frozen
class _Given:
    """A skill that an entry gives."""

    id: str
    in_source: str
    """Its id in the source, or the name under which the entry renames it."""
    path: str
    is_required: bool

    @cached_property
    def names(self) -> set[str]:
        return {self.id, self.in_source, self.path, posixpath.basename(self.path)}


class _Narrowing:
    """An entry from which skills are taken in turn. Its source is read again only when its picks change."""

    def __init__(self, entry: PackEntry, run: Run) -> None:
        self.entry, self.run = entry, run
        self._given: list[_Given] | None = None

    def drop(self, skill: str) -> bool:
        """Takes out the skill's pick, or else adds an exclusion. False if the entry does not give it."""
        entry = self.entry
        names = {skill, *(name for name, new_id in entry.rename.items() if new_id == skill)}
        # A pick goes without its source being read, so that one whose skill is gone can go too.
        given = [] if names.intersection(entry.picks) and not entry.takes_all else self._read()
        if meant := next((it for it in given if skill in it.names), None):
            if given == [meant] and not (meant.is_required or entry.exclude):
                self.entry, self._given = evolve(entry, skills=[]), []
                return True
            names |= meant.names
        elif names.isdisjoint(entry.picks):
            return False
        picks = entry.skills and [pick for pick in entry.skills if pick not in names]
        rename = {name: new_id for name, new_id in entry.rename.items() if name not in names}
        self.entry = evolve(entry, skills=picks, rename=rename)
        if picks != entry.skills:
            self._given = None
        if meant and (picks == entry.skills or any(meant.in_source in it.names for it in self._read())):
            self._given = [it for it in self._read() if it.in_source != meant.in_source]
            self.entry = evolve(self.entry, exclude=[*entry.exclude, meant.in_source])
        return True

    def _read(self) -> list[_Given]:
        if self._given is None:
            self._given = _given_by(self.entry, self.run)
        return self._given


def check_what_is_left(run: Run, loaded: Loaded, report: Report) -> None:
    """Resolves only the skills that a removal can break: those with an overlay, and the excluded ones."""
    ids = {draft.id for pack in loaded.packs for draft in pack.skills}
    ids |= loaded.selection.ignored_overlays
    at_risk = {it.id for pack in loaded.packs for it in pack.skills if it.key in pack.offer.excluded}
    for pack in loaded.packs:
        for overlay in pack.overlays:
            if overlay.id in ids or not run.project.owns(pack):
                at_risk.add(overlay.id)
                continue
            fix = "delete it"
            if is_emitted(overlay.id, run) and (overlay.edits or overlay.old_files):
                fix += f", or keep the skill as your own with `{run.project.command('adopt')}`"
            cause = f'the project no longer gets "{overlay.id}", so this would stop `emit`'
            report.error(overlay.path, None, cause, fix)
    narrowed = loaded._replace(selection=loaded.selection._replace(only=frozenset(at_risk)))
    list(Resolver(narrowed).all(list(run.folders.values()), report))


def drop_settings(edit: ConfigText, run: Run) -> list[str]:
    """Takes out the variables spelled with a removed pack's name, and the exclusions of its skills."""
    config = run.project.config
    if run.project.is_pack or not (config and (config.vars or config.exclude)):
        return []
    try:
        before, after = (
            load(run.request.inputs(project, run.folders), run.sources, Report()).packs
            for project in (run.project, with_config(run.project, edit.text))
        )
    except SkillgenError:
        return []
    gone = {pack.name for pack in before} - {pack.name for pack in after}
    variables = [
        name
        for name, value in config.vars.items()
        if name.partition(".")[0] in gone and ("." in name or isinstance(value, dict))
    ]
    mistyped = unmatched_exclusions(run.project, before)
    exclusions = {n: it for n, it in unmatched_exclusions(run.project, after).items() if n not in mistyped}
    edit.text = without_values(edit.text, "vars", variables, edit.path)
    edit.text = without_items(edit.text, "exclude", exclusions, edit.path)
    return [
        *(f"dropped the variable {name}" for name in variables),
        *(f"dropped the exclusion {name}" for name in exclusions.values()),
    ]


def drop_skills(skills: Sequence[str], edit: ConfigText, places: set[int], run: Run) -> list[str]:
    """Takes each skill out of every entry at `places` that gives it. One with nothing left goes too."""
    narrowed = {place: _Narrowing(edit.entries[place], run) for place in sorted(places)}
    for skill in skills:
        were_dropped = [it.drop(skill) for it in narrowed.values()]
        if not any(were_dropped):
            known = [it.id for one in narrowed.values() for it in _given_by(one.entry, run, must_load=True)]
            cause = f'no entry gives a skill "{skill}"'
            raise fault(edit.path, None, cause, suggest(skill, known, "Skills"))
    for place, it in reversed(narrowed.items()):
        if it.entry.skills == [] and edit.entries[place].skills != []:
            edit.remove(place)
        else:
            edit.replace(place, it.entry)
    return [f"removed the skill {skill}" for skill in skills]


def _given_by(entry: PackEntry, run: Run, must_load: bool = False) -> list[_Given]:
    """The skills that an entry gives by itself; none if its source cannot be read, unless it `must_load`."""
    alone = run.alone(PackReference(entry.source, run.project.listing.base, entry=entry))
    try:
        loaded = load(alone, run.sources, Report())
    except SkillgenError:
        if must_load:
            raise
        return []
    old_names = {new_id: name for name, new_id in entry.rename.items()}
    return [
        _Given(
            draft.id,
            old_names.get(draft.id, draft.id),
            path_in_pack(pack, draft),
            bool(as_flag(draft.head.values.get("required"))),
        )
        for pack in loaded.packs
        for draft in pack.skills
        if draft.key not in pack.offer.excluded
    ]
