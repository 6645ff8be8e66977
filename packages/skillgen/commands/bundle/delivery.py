"""Brings a folder up to date with one bundle, and touches nothing in it that `bundle` did not make."""

import os
import posixpath
from collections.abc import Iterable
from contextlib import suppress

from attrs import frozen

from skillgen.commands.bundle.ledger import Ledger, Made, ledger_file, read_ledger
from skillgen.errors import ConflictError, Problem, Report, os_fault
from skillgen.files.atomic import TEMPORARY, write_file
from skillgen.files.folder_lock import locked
from skillgen.files.tree import File, Tree
from skillgen.manifest.records import MANIFEST
from skillgen.progress import Progress
from skillgen.writer.disk import Disk, Obstacle


@frozen
class Delivery:
    written: list[str]
    deleted: list[str]


def deliver(folder: str, bundle: str, tree: Tree, report: Report, progress: Progress | None) -> Delivery:
    """Files that an earlier run made under the name `bundle`, and that `tree` lacks, are deleted."""
    with locked([folder], writing=True):
        disk, before = Disk(folder), read_ledger(folder)
        after = {path: made for path, made in before.items() if made.bundle != bundle}
        after |= {path: Made(bundle, (file.digest(),)) for path, file in tree.items()}
        delivery = _plan(disk, tree, before, after)
        for path in delivery.written:
            if path in before and before[path].bundle != bundle:
                cause = f'replaced the file of another bundle, "{before[path].bundle}"'
                report.warn(f"{folder}/{path}", None, cause, "give each pack its own --out")
        if delivery.written or before != after:
            try:
                _apply(disk, tree, delivery, before, after, progress)
            except OSError as error:
                raise os_fault(error, error.filename or folder, "write") from None
        return delivery


def _plan(disk: Disk, tree: Tree, before: Ledger, after: Ledger) -> Delivery:
    written, deleted, conflicts = [], [], {}

    def claim(path: str, digest: str) -> None:
        if path not in before:
            conflicts[path] = "a file that skillgen did not write is in the way"
        elif digest not in before[path].digests:
            conflicts[path] = "edited by hand" + ("" if path in tree else ", and no longer in the bundle")

    for path in sorted(before.keys() - after.keys()):
        if isinstance(old := disk.look(path), File):
            claim(path, old.digest())
            deleted.append(path)
            disk.will_go(path)
    # A folder's manifest comes before its skills, which are then never seen without it.
    for path, new in sorted(tree.items()):
        old = disk.look(path)
        if isinstance(old, Obstacle):
            conflicts[old.path] = f"a {old.kind} that skillgen did not write is in the way"
        elif not (old and _is_same(old, new)):
            written.append(path)
            if old and (digest := old.digest()) not in after[path].digests:
                claim(path, digest)
    if conflicts:
        fix = "move or delete it, or bundle into another folder"
        raise ConflictError(*(Problem(f"{disk.folder}/{p}", None, why, fix) for p, why in conflicts.items()))
    return Delivery(written, deleted)


def _is_same(old: File, new: File) -> bool:
    """Line endings count, since a site's index holds the digests of its files as they are served."""
    same_bit = old.executable == new.executable or os.name == "nt"
    return same_bit and old.size == new.size and old.digest(exact=True) == new.digest(exact=True)


def _apply(
    disk: Disk, tree: Tree, delivery: Delivery, before: Ledger, after: Ledger, progress: Progress | None
) -> None:
    folder = disk.folder
    # Old and new are both on record before any file changes, so that the run after a kill knows either.
    both = before | {
        path: made._replace(digests=tuple({*made.digests, *before.get(path, made).digests}))
        for path, made in after.items()
    }
    write_file(f"{folder}/{MANIFEST}", ledger_file(both))
    leftovers = {posixpath.join(posixpath.dirname(path), TEMPORARY) for path in before}
    for path in (*delivery.deleted, *(path for path in leftovers if isinstance(disk.look(path), File))):
        os.unlink(f"{folder}/{path}")
    for path in sorted(_parents(before.keys() - after.keys()), reverse=True):
        # Through a symlink, the folder would be someone else's.
        if disk.look(path) is None:
            with suppress(OSError):
                os.rmdir(f"{folder}/{path}")
    for path in sorted(_parents(delivery.written)):
        with suppress(FileExistsError):
            os.mkdir(f"{folder}/{path}")
    for done, path in enumerate(delivery.written, 1):
        write_file(f"{folder}/{path}", tree[path])
        if progress:
            progress(done, len(delivery.written))
    if both != after:
        write_file(f"{folder}/{MANIFEST}", ledger_file(after))


def _parents(paths: Iterable[str]) -> set[str]:
    found = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in found:
            found.add(path)
    return found
