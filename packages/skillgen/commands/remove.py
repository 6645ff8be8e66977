"""`remove`: takes packs out of `skillgen.yaml` and the lock."""

from collections.abc import Iterable

from attrs import evolve

from skillgen.commands.pack_changes import (
    PackChanges,
    as_edited,
    changes_made,
    config_text,
    configured,
    save_changes,
)
from skillgen.errors import Report
from skillgen.model.pack import CONFIG_FILE, LOCK_FILE
from skillgen.project.config import Project
from skillgen.project.edit import without_item
from skillgen.project.listed_packs import matching, shown
from skillgen.request import StrPath, as_list, make_request
from skillgen.run import open_run
from skillgen.trust.consent import Review
from skillgen.trust.lockfile import read_lock
from skillgen.writer.edits import look_at


def remove(
    packs: StrPath | Iterable[StrPath], *, project: StrPath = "", global_: bool = False
) -> PackChanges:
    """Takes packs, given by name or source, out of `skillgen.yaml` and the lock. A broken one goes too."""
    with open_run(make_request({"project": project, "global_": global_}), "configure") as run:
        seen = look_at(run.project.root, [CONFIG_FILE, LOCK_FILE])
        old = configured(run.project)
        text, before = config_text(old), read_lock(old.lock_path)
        for index in sorted(matching(as_list(packs), old, run.sources), reverse=True):
            text = without_item(text, "packs", index, old.config_path)
        edited = evolve(run, project=as_edited(old, text), report=Report())
        unused = _keys(old) - _keys(edited.project)
        with edited.report.collecting():
            loaded = edited.load()
            unused = before.keys() - {key for it in loaded.packs for key in run.sources.keys_of(it.location)}
            overlaid = frozenset(draft.id for pack in loaded.packs for draft in pack.overlays)
            list(edited.resolve(evolve(loaded, selection=evolve(loaded.selection, only=overlaid))))
        # These stop the next emit: an overlay, a variable or an exclusion that names the removed pack.
        run.report.warnings += edited.report.errors
        found = Review(before, {key: it for key, it in before.items() if key not in unused}, ())
        save_changes(old, text, found, seen)
    return changes_made(old, evolve(run, project=edited.project), found)


def _keys(project: Project) -> set[str]:
    return {shown(spec).partition("#")[0] for spec, _ in project.listed("packs")}
