"""`remove`: takes packs out of `skillgen.yaml` and the lock."""

import os
import posixpath
from collections.abc import Iterable
from contextlib import suppress

from attrs import evolve

from skillgen.commands.pack_changes import (
    Edit,
    PackChanges,
    as_edited,
    changes_made,
    configured,
    entries_of,
    save_changes,
)
from skillgen.errors import Report, SkillgenError, fault, suggest
from skillgen.loader.graph import PackReference
from skillgen.loader.repository import path_in
from skillgen.model.pack import CONFIG_FILE, LOCK_FILE
from skillgen.model.pack_entry import PackEntry
from skillgen.project.config import Project
from skillgen.project.listed_packs import matching, shown
from skillgen.request import StrPath, as_list, make_request
from skillgen.run import Run, open_run
from skillgen.trust.consent import Review
from skillgen.trust.lockfile import read_lock
from skillgen.writer.edits import look_at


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
        edit, before = Edit(old), read_lock(old.lock_path)
        places = matching(names, old, run.sources) if names else set(range(len(edit.entries)))
        notes = [_drop(skill, edit, places, run) for skill in skills]
        for place in sorted(places, reverse=True):
            if not skills or (edit.entries[place].skills == [] and entries_of(old)[place].skills):
                edit.remove(place)
        edited = evolve(run, project=as_edited(old, edit.text), report=Report())
        unused = _keys(old) - _keys(edited.project)
        with edited.report.collecting():
            loaded = edited.load()
            unused = before.keys() - {key for it in loaded.packs for key in run.sources.keys_of(it.location)}
            overlaid = frozenset(draft.id for pack in loaded.packs for draft in pack.overlays)
            overlaid |= {
                draft.id for pack in loaded.packs for draft in pack.skills if draft.key in pack.offer.excluded
            }
            list(edited.resolve(evolve(loaded, selection=evolve(loaded.selection, only=overlaid))))
        # These stop the next emit: an overlay, a variable or an exclusion that names the removed pack.
        if skills and (refusals := [it for it in edited.report.errors if "is required by" in it.cause]):
            raise SkillgenError(*(it._replace(path=None, line=None) for it in refusals))
        run.report.warnings += edited.report.errors
        found = Review(before, {key: it for key, it in before.items() if key not in unused}, ())
        save_changes(old, edit.text, found, seen)
    return changes_made(old, evolve(run, project=edited.project), found, notes)


def _drop(skill: str, edit: Edit, places: set[int], run: Run) -> str:
    """Takes one skill out of every entry at `places` that gives it: as a pick, or else by an exclusion."""
    done, known = False, list[str]()
    for place in sorted(places):
        entry = edit.entries[place]
        names = {skill, *(name for name, new_id in entry.rename.items() if new_id == skill)}
        # A pick goes without its source being read, so that one whose skill is gone can go too.
        picks = names.intersection(entry.picks)
        given = {} if picks and not entry.takes_all else _given_by(entry, run)
        known += given
        meant = next((it for skill_id, it in given.items() if skill == skill_id or skill in it), [])
        picks |= set(entry.picks).intersection(meant)
        if not (picks or meant):
            continue
        gone = names | picks | set(meant)
        rename = {name: new_id for name, new_id in entry.rename.items() if name not in gone}
        new = evolve(
            entry, skills=entry.skills and [it for it in entry.skills if it not in picks], rename=rename
        )
        if meant and (not picks or meant[0] in map(_first, _given_by(new, run).values())):
            old_name = next((name for name in entry.rename if name in gone), meant[0])
            new = evolve(new, exclude=[*entry.exclude, old_name])
        if new.skills == []:
            edit.entries[place] = new
        else:
            edit.replace(place, new)
        done = True
    if not done:
        raise fault(
            run.project.config_path,
            None,
            f'no entry gives a skill "{skill}"',
            suggest(skill, known, "Skills"),
        )
    return f"removed the skill {skill}"


def _first(names: list[str]) -> str:
    return names[0]


def _given_by(entry: PackEntry, run: Run) -> dict[str, list[str]]:
    """The skills that an entry gives by itself, each with the names that mean it in the source."""
    alone = evolve(run, project=Project(""), report=Report())
    with suppress(SkillgenError):
        loaded = alone.load([PackReference(entry.source, run.project.root, entry=entry)])
        old_names = {new_id: name for name, new_id in entry.rename.items()}
        return {
            draft.id: [old_names.get(draft.id, draft.id), path, posixpath.basename(path)]
            for pack in loaded.packs
            for draft in pack.skills
            if draft.key not in pack.offer.excluded
            for path in [path_in(os.path.dirname(draft.path), pack.location.folder)]
        }
    return {}


def _keys(project: Project) -> set[str]:
    return {shown(spec).partition("#")[0] for spec, _ in project.listed("packs")}
