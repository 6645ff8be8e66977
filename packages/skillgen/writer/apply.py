"""Carries out a plan, in an order that a kill at any moment cannot spoil.

The next manifest is written first, under another name. The next run counts a file as ours if it matches
either manifest, so it finishes the job whatever the packs hold by then.
"""

import errno
import os
import stat
from collections.abc import Iterable, Sequence

from skillgen.errors import os_fault
from skillgen.files.atomic import TEMPORARY, write_file
from skillgen.files.tree import File
from skillgen.manifest.records import MANIFEST, PENDING, Manifest, dump_manifest
from skillgen.progress import Progress, counted
from skillgen.writer.disk import Disk, Obstacle
from skillgen.writer.plan import Change, Plan

_FOLDER_STAYS = (errno.ENOTEMPTY, errno.EEXIST, errno.ENOENT, errno.ENOTDIR, errno.EBUSY, errno.EACCES)


def carry_out(plans: Sequence[Plan], progress: Progress | None) -> str | None:
    """Conflicts are overwritten, once what they destroy is saved. Returns where, if there were any."""
    backup = None
    if any(change.conflict for plan in plans for change in plan.changes):
        from skillgen.writer.backup import save_conflicts

        backup = save_conflicts(plans)
    for plan in plans:
        _apply(plan, progress)
    return backup


def _apply(plan: Plan, progress: Progress | None) -> None:
    folder = plan.folder
    try:
        _remove(f"{folder}/{TEMPORARY}")
        if plan.unfinished is not None:
            _tidy_after_interruption(plan, plan.unfinished)
        if not plan.changes and plan.after == plan.before:
            return
        write_file(f"{folder}/{PENDING}", File(dump_manifest(plan.after)))
        doomed = {change.path for change in plan.changes if not change.new}
        doomed |= {change.obstacle.path for change in plan.changes if change.obstacle}
        for path in sorted(doomed):
            _remove(f"{folder}/{path}")
        _remove_empty_folders(folder, doomed)
        _write_all(folder, [change for change in plan.changes if change.new], progress)
        if plan.after:
            os.replace(f"{folder}/{PENDING}", f"{folder}/{MANIFEST}")
        else:
            _remove(f"{folder}/{MANIFEST}")
            _remove(f"{folder}/{PENDING}")
    except OSError as error:
        raise os_fault(error, error.filename or folder, "write") from None


def _write_all(folder: str, changes: list[Change], progress: Progress | None) -> None:
    for change in counted(changes, progress):
        assert change.new
        path = f"{folder}/{change.path}"
        if not change.old:
            _make_room(path)
        write_file(path, change.new)


def _make_room(path: str) -> None:
    parent = path[: path.rfind("/")]
    try:
        os.mkdir(parent)
    except FileNotFoundError:
        os.makedirs(parent)
    except FileExistsError:
        # The plan has seen that a folder here holds no file.
        if os.path.isdir(path):
            _remove(path)


def _tidy_after_interruption(plan: Plan, unfinished: Manifest) -> None:
    disk = Disk(plan.folder)
    folders = {
        os.path.dirname(f"{skill_id}/{name}")
        for manifest in (plan.before, unfinished)
        for skill_id, entry in manifest.items()
        for name in entry.files
    }
    leftovers = [
        path
        for folder in sorted(folders)
        if not isinstance(disk.look(path := f"{folder}/{TEMPORARY}"), Obstacle)
    ]
    for path in leftovers:
        _remove(f"{plan.folder}/{path}")
    _remove_empty_folders(plan.folder, leftovers)
    if plan.before:
        write_file(f"{plan.folder}/{MANIFEST}", File(dump_manifest(plan.before)))
    _remove(f"{plan.folder}/{PENDING}")


def _remove(path: str) -> None:
    try:
        is_folder = stat.S_ISDIR(os.lstat(path).st_mode)
    except (FileNotFoundError, NotADirectoryError):
        return
    if is_folder:
        import shutil

        shutil.rmtree(path)
    else:
        os.unlink(path)


def _remove_empty_folders(top: str, above: Iterable[str]) -> None:
    folders = {path[:index] for path in above for index, letter in enumerate(path) if letter == "/"}
    for folder in sorted(folders, reverse=True):
        try:
            os.rmdir(f"{top}/{folder}")
        except OSError as error:
            if error.errno not in _FOLDER_STAYS:
                raise
