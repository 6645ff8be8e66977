"""`remove`: takes packs out of `skillgen.yaml` and the lock."""

from collections.abc import Iterable

from skillgen.entries.changes import (
    ConfigText,
    PackChanges,
    changes_made,
    configured,
    listed_entries,
    save_changes,
    with_config,
)
from skillgen.entries.offered import places_of
from skillgen.entries.removing import check_what_is_left, drop_settings, drop_skills, listed_keys
from skillgen.errors import Report, RequiredSkill, SkillgenError, fault
from skillgen.load import load
from skillgen.model.pack import CONFIG_FILE, LOCK_FILE
from skillgen.request import StrPath, as_list, make_request
from skillgen.run import open_run
from skillgen.trust.consent import Review
from skillgen.writer.user_files import look_at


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
        edit, before = ConfigText(old), run.lock
        places = places_of(names, run, "remove --skill {skill}") if names else set(range(len(edit.entries)))
        notes = drop_skills(skills, edit, places, run)
        for place in sorted(places, reverse=True):
            if not skills or (edit.entries[place].skills == [] and listed_entries(old)[place].skills != []):
                edit.remove(place)
        if len(edit.entries) < len(listed_entries(old)):
            notes += drop_settings(edit, run)
        run.use(with_config(old, edit.text))
        left = Report()
        unused = listed_keys(old) - listed_keys(run.project)
        with left.collecting():
            loaded = load(run.inputs, run.sources, left)
            unused = before.keys() - {key for it in loaded.packs for key in run.sources.keys_of(it.location)}
            check_what_is_left(run, loaded, left)
        if skills and (refusals := [it for it in left.errors if isinstance(it, RequiredSkill)]):
            raise SkillgenError(*(it._replace(path=None, line=None) for it in refusals))
        # These stop the next emit: an overlay, a variable or an exclusion that names the removed pack.
        run.report.warnings += left.errors
        found = Review(before, {key: it for key, it in before.items() if key not in unused}, ())
        save_changes(old, edit.text, found, seen)
    return changes_made(old, run, found, notes)
