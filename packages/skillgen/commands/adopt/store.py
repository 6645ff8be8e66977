"""Writes proved candidates into the project's pack, so that a kill at any moment loses nothing."""

import os
from collections.abc import Iterable
from itertools import count

from attrs import frozen

from skillgen.commands.adopt.candidates import Candidate
from skillgen.commands.adopt.verify import Verifier
from skillgen.errors import fault
from skillgen.files.tree import File, Tree, same_tree
from skillgen.writer.disk import Disk, Obstacle
from skillgen.writer.edits import Seen, look_at, plan_edits
from skillgen.writer.journal import carry_out_together, check_inside, finish_interrupted
from skillgen.writer.plan import Change

_RETIRED = "retired"


@frozen
class Update:
    kept_aside: Tree
    changes: list[Change]


def open_store(folder: str) -> Seen:
    """Finishes an interrupted run. Returns what the pack then holds, so call it before reading the pack."""
    finish_interrupted(folder, _free_folder(folder, "interrupted"))
    return look_at(folder, Disk(folder).files())


def plan_update(skill_id: str, candidate: Candidate, verifier: Verifier) -> Update:
    disk = Disk(verifier.folder)
    old = verifier.own_files([draft for drafts in verifier.own(skill_id) for draft in drafts])
    changes = []
    for name, file in sorted(candidate.files.items()):
        if name in old and (file is old[name] or same_tree({name: file}, {name: old[name]})):
            continue
        found = disk.look(name)
        if isinstance(found, Obstacle) or (found and name not in old and found.digest() != file.digest()):
            path = os.path.join(verifier.folder, found.path if isinstance(found, Obstacle) else name)
            cause = f"this {found.kind if isinstance(found, Obstacle) else 'file'} is in the way of the edit"
            raise fault(path, None, cause, "move it away, or make the edit there by hand")
        changes.append(Change("update" if found else "create", name, file, found))
    changes += (Change("delete", name, None, old[name]) for name in old if name not in candidate.files)
    lost = [c.path for c in changes if c.old and (c.path in candidate.retired or not c.new)]
    aside = _free_folder(verifier.folder, skill_id)
    return Update({f"{aside}/{name}": old[name] for name in lost if name in old}, changes)


def store(updates: Iterable[Update], folder: str, seen: Seen) -> None:
    """An override and the overlay that it replaces must change together."""
    edits: dict[str, File | None] = {}
    for update in updates:
        edits |= update.kept_aside
        edits |= {change.path: change.new for change in update.changes}
    check_inside(folder, edits)
    carry_out_together(plan_edits(folder, edits, seen))


def _free_folder(folder: str, name: str) -> str:
    names = (f"{_RETIRED}/{name}-{number}" for number in count(1))
    return next(name for name in names if not os.path.lexists(os.path.join(folder, name)))
