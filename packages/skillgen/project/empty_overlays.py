"""Lets a project's zero-length overlay pass when the generated skill shows that nothing was lost.

An earlier `adopt` left such a file once a user's last edit was undone. A crash leaves the same file, but
then the generated skill still has the edit, and may be its only copy.
"""

import os
from collections.abc import Mapping, Sequence

from attrs import evolve

from skillgen.emitter.emit import describe, emit_skill
from skillgen.errors import Report
from skillgen.files.read import read_bytes
from skillgen.files.tree import File
from skillgen.limits import RESOURCE_BYTES
from skillgen.model.pack import Draft, Pack
from skillgen.model.skill import SKILL_FILE
from skillgen.model.targets import Target
from skillgen.resolver.resolve import Loaded, Resolver


def set_aside_empty(packs: tuple[Pack, ...]) -> tuple[tuple[Pack, ...], list[Draft]]:
    """The packs with those overlays changing nothing, and the overlays as they were, for `check_empty`."""
    if not packs or packs[-1].location.kind != "project":
        return packs, []
    empty, overlays = [], []
    for draft in packs[-1].overlays:
        if len(draft.errors) == 1 and os.path.isfile(draft.path) and not os.path.getsize(draft.path):
            empty.append(draft)
            draft = evolve(draft, errors=())
        overlays.append(draft)
    return ((*packs[:-1], evolve(packs[-1], overlays=tuple(overlays))) if empty else packs), empty


def check_empty(
    empty: Sequence[Draft], loaded: Loaded, folders: Mapping[str, Target], report: Report
) -> None:
    """Each is an error after all, unless every generated copy of its skill is what it renders to now."""
    if not empty:
        return
    resolver, targets = Resolver(loaded), list(folders.values())
    for draft in empty:
        if not loaded.selection.has(draft.id):
            continue
        versions = resolver.for_targets(draft.id, targets, scratch := Report())
        # A skill that is left out loses nothing, and the run itself reports one that has a fault.
        if not any(versions):
            continue
        are_same = []
        for (folder, target), resolved in zip(folders.items(), versions, strict=True):
            path = os.path.join(folder, draft.id, SKILL_FILE)
            if resolved and os.path.isfile(path):
                with scratch.collecting():
                    new = emit_skill(resolved.skill, describe(resolved.skill), target, scratch)[SKILL_FILE]
                    are_same.append(File(read_bytes(path, RESOURCE_BYTES)).digest() == new.digest())
        if are_same and all(are_same) and not scratch.errors:
            report.warn(draft.path, None, "this overlay is empty", "delete it")
        else:
            report.errors += draft.errors
