"""Writes a proved candidate into the project's pack, so that a kill at any moment loses nothing."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count

from attrs import frozen

from skillgen.commands.adopt.candidates import Candidate
from skillgen.commands.adopt.verify import Verifier, write_tree
from skillgen.errors import fault, os_fault
from skillgen.files.tree import File, Tree, same_tree, stored_file
from skillgen.files.walk import is_within
from skillgen.manifest.records import OWN_PREFIX
from skillgen.writer.disk import Disk, Obstacle
from skillgen.writer.plan import Change

_RETIRED = "retired"
_STAGING = f"{OWN_PREFIX}staging"
_PENDING = f"{OWN_PREFIX}pending"


@frozen
class Update:
    kept_aside: Tree
    changes: list[Change]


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


def store(updates: Iterable[Update], folder: str) -> None:
    """An override and its overlay must change together, so all is staged, and one rename commits it."""
    staged: Tree = {}
    for update in updates:
        staged |= {f"write/{name}": file for name, file in update.kept_aside.items()}
        staged |= {f"{'write' if c.new else 'delete'}/{c.path}": c.new or File(b"") for c in update.changes}
    staging = os.path.join(folder, _STAGING)
    with _as_user_error(folder):
        shutil.rmtree(staging, ignore_errors=True)
        write_tree(staging, staged)
        if staged:
            os.replace(staging, os.path.join(folder, _PENDING))
    _carry_out(folder, None)


def finish_interrupted(folder: str) -> None:
    """The user may have changed the pack since, so what is replaced now is kept aside."""
    _carry_out(folder, _free_folder(folder, "interrupted"))


def _carry_out(folder: str, aside: str | None) -> None:
    pending = os.path.join(folder, _PENDING)
    if os.path.islink(pending) or not os.path.isdir(pending):
        return
    with _as_user_error(folder):
        for step in sorted(Disk(pending).files()):
            action, _, name = step.partition("/")
            path = _inside(folder, name)
            if aside and os.path.isfile(path):
                write_tree(_inside(folder, aside), {name: stored_file(path, os.stat(path))})
            if action == "write":
                os.makedirs(os.path.dirname(path), exist_ok=True)
                os.replace(os.path.join(pending, step), path)
            elif os.path.isfile(path):
                os.unlink(path)
                with suppress(OSError):
                    os.removedirs(os.path.dirname(path))
        shutil.rmtree(pending)


def _free_folder(folder: str, name: str) -> str:
    names = (f"{_RETIRED}/{name}-{number}" for number in count(1))
    return next(name for name in names if not os.path.lexists(os.path.join(folder, name)))


def _inside(folder: str, name: str) -> str:
    path = os.path.join(folder, name)
    if not is_within(os.path.realpath(path), os.path.realpath(folder)):
        raise fault(path, None, "a symlink leads out of the project's pack", "remove the symlink")
    return path


@contextmanager
def _as_user_error(folder: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise os_fault(error, error.filename or folder, "write") from None
