"""`remove`: takes packs out of `skillgen.yaml` and the lock."""

import os
import posixpath
from collections.abc import Iterable

from attrs import evolve, frozen

from skillgen.commands.packs.changes import (
    Edit,
    PackChanges,
    as_edited,
    changes_made,
    configured,
    listed_entries,
    save_changes,
)
from skillgen.commands.packs.named_packs import places_of
from skillgen.errors import Report, RequiredSkill, SkillgenError, fault, suggest
from skillgen.loader.graph import PackReference
from skillgen.loader.repository import path_in
from skillgen.model.pack import CONFIG_FILE, LOCK_FILE
from skillgen.model.pack_entry import PackEntry
from skillgen.project.config import Project
from skillgen.project.edit import without_item, without_value
from skillgen.project.listed_packs import shown
from skillgen.request import StrPath, as_list, make_request
from skillgen.resolver.resolve import Loaded
from skillgen.run import Run, open_run
from skillgen.trust.consent import Review
from skillgen.writer.edits import look_at
from skillgen.yaml.reader import as_flag


@frozen
class _Given:
    """A skill that an entry gives."""

    id: str
    in_source: str
    """Its id in the source, or the name under which the entry renames it."""
    path: str
    is_required: bool

    @property
    def names(self) -> set[str]:
        return {self.id, self.in_source, self.path, posixpath.basename(self.path)}


def remove(
    packs: StrPath | Iterable[StrPath] = (),
    *,
    skills: str | Iterable[str] = (),
    project: StrPath = "",
    global_: bool = False,
) -> PackChanges:
    """Takes packs, given by name or source, out of `skillgen.yaml` and the lock. A broken one goes too.

    With `skills`, only those go: from the packs that are given, or else from whichever has them.
    """
    names, skills = as_list(packs), as_list(skills)
    if not (names or skills):
        raise fault(None, None, "nothing is named", "give a pack, or a skill with --skill")
    with open_run(make_request({"project": project, "global_": global_}), "configure") as run:
        seen = look_at(run.project.root, [CONFIG_FILE, LOCK_FILE])
        old = configured(run.project)
        edit, before = Edit(old), run.lock()
        places = places_of(names, run, "remove --skill {skill}") if names else set(range(len(edit.entries)))
        notes = [_drop(skill, edit, places, run) for skill in skills]
        for place in sorted(places, reverse=True):
            if not skills or (edit.entries[place].skills == [] and listed_entries(old)[place].skills != []):
                edit.remove(place)
        if len(edit.entries) < len(listed_entries(old)):
            notes += _drop_settings(edit, run)
        edited = evolve(as_edited(run, edit.text), report=Report())
        unused = _keys(old) - _keys(edited.project)
        with edited.report.collecting():
            loaded = edited.load()
            unused = before.keys() - {key for it in loaded.packs for key in run.sources.keys_of(it.location)}
            _check_what_is_left(edited, loaded)
        if skills and (refusals := [it for it in edited.report.errors if isinstance(it, RequiredSkill)]):
            raise SkillgenError(*(it._replace(path=None, line=None) for it in refusals))
        # These stop the next emit: an overlay, a variable or an exclusion that names the removed pack.
        run.report.warnings += edited.report.errors
        found = Review(before, {key: it for key, it in before.items() if key not in unused}, ())
        save_changes(old, edit.text, found, seen)
    return changes_made(old, evolve(run, project=edited.project), found, notes)


def _check_what_is_left(run: Run, loaded: Loaded) -> None:
    """Resolves only the skills that a removal can break: those with an overlay, and the excluded ones."""
    ids = {draft.id for pack in loaded.packs for draft in pack.skills}
    ids |= loaded.selection.ignored_overlays
    at_risk = {it.id for pack in loaded.packs for it in pack.skills if it.key in pack.offer.excluded}
    for pack in loaded.packs:
        for overlay in pack.overlays:
            if overlay.id in ids or pack.location.kind != "project":
                at_risk.add(overlay.id)
                continue
            fix = "delete this overlay"
            if overlay.base:
                fix += f", or keep the skill as your own with `{run.project.command('adopt')}`"
            cause = f'the project no longer gets "{overlay.id}", so this overlay would stop `emit`'
            run.report.error(overlay.path, None, cause, fix)
    list(run.resolve(evolve(loaded, selection=evolve(loaded.selection, only=frozenset(at_risk)))))


def _drop_settings(edit: Edit, run: Run) -> list[str]:
    """Takes out the variables and exclusions that are spelled with the name of a pack that has gone."""
    settings = [name for name, _, _ in run.project.vars()] + [
        name for name, _ in run.project.listed("exclude")
    ]
    if not (run.project.config and any("." in name or "/" in name for name in settings)):
        return []
    try:
        before, after = (
            {pack.name for pack in evolve(run, project=project, report=Report()).load().packs}
            for project in (run.project, as_edited(run, edit.text).project)
        )
    except SkillgenError:
        return []
    gone, notes = before - after, []
    for name, value in run.project.config.vars.items():
        if name.partition(".")[0] in gone and ("." in name or isinstance(value, dict)):
            edit.text = without_value(edit.text, "vars", name, edit.path)
            notes.append(f"dropped the variable {name}")
    for index, name in reversed(list(enumerate(run.project.config.exclude))):
        if "/" in name and name.partition("/")[0] in gone:
            edit.text = without_item(edit.text, "exclude", index, edit.path)
            notes.append(f"dropped the exclusion {name}")
    return notes


def _drop(skill: str, edit: Edit, places: set[int], run: Run) -> str:
    """Takes one skill out of every entry at `places` that gives it."""
    changed = {place: _without(skill, edit.entries[place], run) for place in sorted(places)}
    if not any(changed.values()):
        known = [it.id for place in changed for it in _given_by(edit.entries[place], run, must_load=True)]
        cause = f'no entry gives a skill "{skill}"'
        raise fault(run.project.config_path, None, cause, suggest(skill, known, "Skills"))
    for place, entry in changed.items():
        if entry and entry.skills == []:
            edit.entries[place] = entry  # `remove` takes it out last, so that the places hold until then.
        elif entry:
            edit.replace(place, entry)
    return f"removed the skill {skill}"


def _without(skill: str, entry: PackEntry, run: Run) -> PackEntry | None:
    """The entry less the skill's pick, or else with an exclusion; None if it does not give the skill."""
    names = {skill, *(name for name, new_id in entry.rename.items() if new_id == skill)}
    # A pick goes without its source being read, so that one whose skill is gone can go too.
    given = [] if names.intersection(entry.picks) and not entry.takes_all else _given_by(entry, run)
    if meant := next((it for it in given if skill in it.names), None):
        if given == [meant] and not (meant.is_required or entry.exclude):
            return evolve(entry, skills=[])
        names |= meant.names
    elif names.isdisjoint(entry.picks):
        return None
    picks = entry.skills and [pick for pick in entry.skills if pick not in names]
    rename = {name: new_id for name, new_id in entry.rename.items() if name not in names}
    new = evolve(entry, skills=picks, rename=rename)
    if meant and (picks == entry.skills or any(meant.in_source in it.names for it in _given_by(new, run))):
        return evolve(new, exclude=[*entry.exclude, meant.in_source])
    return new


def _given_by(entry: PackEntry, run: Run, must_load: bool = False) -> list[_Given]:
    """The skills that an entry gives by itself; none if its source cannot be read, unless it `must_load`."""
    alone = evolve(run, project=Project(""), report=Report())
    try:
        loaded = alone.load([PackReference(entry.source, run.project.root, entry=entry)])
    except SkillgenError:
        if must_load:
            raise
        return []
    old_names = {new_id: name for name, new_id in entry.rename.items()}
    return [
        _Given(
            draft.id,
            old_names.get(draft.id, draft.id),
            path_in(os.path.dirname(draft.path), pack.location.folder),
            bool(as_flag(draft.head.values.get("required"))),
        )
        for pack in loaded.packs
        for draft in pack.skills
        if draft.key not in pack.offer.excluded
    ]


def _keys(project: Project) -> set[str]:
    return {shown(spec).partition("#")[0] for spec, _ in project.listed("packs")}
