"""`remove`: takes packs out of `skillgen.yaml` and the lock, and deletes their skills."""

from collections.abc import Iterable

from skillgen.deliver import conflicts_in, to_settle
from skillgen.entries.changes import (
    ConfigText,
    PackChanges,
    changes_made,
    configured,
    emit_saved,
    listed_entries,
    listed_sources,
    look_at_entries,
    save_changes,
    warn_not_emitted,
    with_config,
)
from skillgen.entries.offered import places_of
from skillgen.entries.removing import check_what_is_left, drop_settings, drop_skills
from skillgen.errors import Report, RequiredSkill, SkillgenError, fault
from skillgen.load import load
from skillgen.request import StrPath, as_list, make_request
from skillgen.review import review_of
from skillgen.run import open_run
from skillgen.sources.spec import keys_in
from skillgen.trust.consent import Review, listed


def remove(
    packs: StrPath | Iterable[StrPath] = (),
    *,
    skills: str | Iterable[str] = (),
    emit: bool = True,
    project: StrPath = "",
    global_: bool = False,
) -> PackChanges:
    """Takes packs, given by name or source, out of `skillgen.yaml` and the lock. A broken one goes too.

    With `skills`, only those go: from the packs that are given, or else from whichever has them. Without
    `emit`, their files stay.
    """
    names, skills = as_list(packs), list(dict.fromkeys(as_list(skills)))
    if not (names or skills):
        raise fault(None, None, "nothing is named", "give a pack, or a skill with --skill")
    request = make_request({"project": project, "global_": global_})
    with open_run(request, "configure") as run:
        seen = look_at_entries(run.project)
        old = configured(run.project)
        edit, before = ConfigText(old), run.lock
        places = places_of(names, run, "remove --skill {skill}") if names else set(range(len(edit.entries)))
        notes = drop_skills(skills, edit, places, run)
        for place in sorted(() if skills else places, reverse=True):
            edit.remove(place)
        if len(edit.entries) < len(listed_entries(old)):
            notes += drop_settings(edit, run)
        run.use(with_config(old, edit.text))
        # What would stop `emit` does not stop this: an overlay, a variable or an exclusion that names the
        # removed pack, or another pack that is broken or against a policy.
        left, pins, emitted = Report(), before, None
        used = before.keys() - (keys_in(listed_sources(old)) - keys_in(listed_sources(run.project)))
        with left.collecting():
            loaded = load(run.inputs, run.sources, left)
            used = {key for it in loaded.packs for key in run.sources.keys_of(it.location)} | run.idle_keys
            check_what_is_left(run, loaded, left)
            if emit and not left.errors:
                outputs = run.build(loaded, report=left)
                review = review_of(run, outputs)
                # A power may be new, such as one that the removed pack took away.
                left.errors += listed(review.new)
                pins = before if left.errors else review.after
        if skills and (refusals := [it for it in left.errors if isinstance(it, RequiredSkill)]):
            raise SkillgenError(*(it._replace(path=None, line=None) for it in refusals))
        found = Review(before, {key: it for key, it in pins.items() if key in used}, ())
        save_changes(old, run, edit.text, found, seen)
        if not emit:
            run.report.warnings += left.errors
        elif left.errors:
            warn_not_emitted(run, left.errors)
        else:
            emitted = emit_saved(run, outputs, loaded.values)
            if conflicts := conflicts_in(outputs):
                run.report.warnings.append(to_settle({it.skill_id for it in conflicts}, run))
    return changes_made(old, run, found, notes, emitted)
