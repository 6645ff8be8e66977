"""Which packs, folders and skills a run of `adopt` is about."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from skillgen.errors import fault
from skillgen.manifest import read_manifest
from skillgen.model.pack import CONFIG_FILE, Draft
from skillgen.resolver.resolve import Loaded
from skillgen.run import Run
from skillgen.sources.shapes import built_in_names

if TYPE_CHECKING:
    from skillgen.edits.copies import Copy


def as_emitted(run: Run) -> Loaded:
    """Loads the packs. With no `skillgen.yaml`, the manifests stand in for the flags given to `emit`."""
    run.report.raise_errors()
    if run.project.names_its_packs:
        return run.load()
    folders = run.folders | run.abandoned
    manifests = {folder: manifest for folder in folders if (manifest := read_manifest(folder))}
    if manifests and run.abandoned:
        run.folders = {folder: folders[folder] for folder in manifests}
    if run.request.packs or not manifests:
        return run.load()
    names = sorted({record.pack for it in manifests.values() for record in it.values()} - {"project"})
    if unknown := [name for name in names if name not in built_in_names()]:
        cause = f'there is no {CONFIG_FILE} to say where the pack "{unknown[0]}" is'
        raise fault(None, None, cause, "give the --pack and --var flags that you gave emit")
    run.request = run.request._replace(packs=tuple(names))
    return run.load()


def check_not_left_out(copy: "Copy", run: Run) -> None:
    """An override of a skill that the run leaves out would be left out too."""
    skills, exclude = run.request.named(run.project)
    excluded = any(named.name in (copy.id, f"project/{copy.id}") for named in exclude)
    if excluded or (skills and all(named.name != copy.id for named in skills)):
        cause = (
            f'"{copy.id}" was edited, but it is {"excluded" if excluded else "not among the skills listed"}'
        )
        fix = "take it back in and adopt it, or drop it with `skillgen emit --force`, which saves a copy"
        raise fault(f"{copy.folder}/{copy.id}", None, cause, fix)


def skill_ids(names: Iterable[str], folders: Iterable[str]) -> list[str]:
    """A path inside a generated skill stands for that skill, since messages name files by their paths."""
    tops = [os.path.join(os.path.realpath(folder), "") for folder in folders]

    def skill_id(name: str) -> str:
        path = os.path.realpath(name) if os.path.dirname(name) else ""
        return next((path[len(top) :].split(os.sep)[0] for top in tops if path.startswith(top)), name)

    return list(map(skill_id, names))


def has_old_overlays(loaded: Loaded, run: Run) -> bool:
    own = filter(run.project.owns, loaded.packs)
    return any(draft.old_files or draft.in_steps for pack in own for draft in pack.overlays)


def lacking_a_skill(run: Run, loaded: Loaded) -> list[Draft]:
    """The project's overlays on skills that no pack defines. One that an entry leaves out is not gone."""
    defined = {it.id for pack in loaded.packs for it in pack.skills}
    defined |= {it.id for pack in loaded.packs for it in pack.offer.left_out}
    overlays = (it for pack in loaded.packs if run.project.owns(pack) for it in pack.overlays)
    return [it for it in overlays if it.id not in defined]


def is_emitted(skill_id: str, run: Run) -> bool:
    """Whether its files are still there, if only in a folder that the project has left."""
    return any(os.path.isdir(f"{folder}/{skill_id}") for folder in (*run.folders, *run.abandoned))


def without_orphans(run: Run, loaded: Loaded) -> tuple[Loaded, list[Draft]]:
    """Sets aside the project's overlays on emitted skills that no pack defines any more, and returns them."""
    gone = lacking_a_skill(run, loaded) if run.is_whole else []
    orphans = [it for it in gone if is_emitted(it.id, run)]
    ignored = loaded.selection.ignored_overlays.union(it.id for it in orphans)
    return loaded._replace(selection=loaded.selection._replace(ignored_overlays=ignored)), orphans
