"""Carries out plans, in an order that a kill at any moment cannot spoil.

The next manifest is written first, under another name. The next run counts a file as ours if it matches
either manifest, so it finishes the job whatever the packs hold by then.
"""

import errno
import os
import stat
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial

from skillgen.errors import os_fault, slashed
from skillgen.files.atomic import TEMPORARY, beside, flush, move_if_absent, patiently, replace, write_file
from skillgen.files.tree import stored_file
from skillgen.manifest import ATTRIBUTES, MANIFEST, MERGE_RULE, PENDING, Records, dump_manifest, files_of
from skillgen.model.output import Progress, counted
from skillgen.writer.disk import Disk, Obstacle, fingerprint
from skillgen.writer.plan import Change, Ownership, Plan, changed_meanwhile

_FOLDER_STAYS = (errno.ENOTEMPTY, errno.EEXIST, errno.ENOENT, errno.ENOTDIR, errno.EBUSY, errno.EACCES)


def carry_out(plans: Sequence[Plan], progress: Progress | None = None) -> str | None:
    """Conflicts are overwritten, once what they destroy is saved. Returns where, if there were any.

    Raises ConflictError, and leaves the file alone, if one is no longer as its plan saw it.
    """
    check_unchanged(plans)
    backup = None
    if any(change.conflict for plan in plans for change in plan.changes):
        from skillgen.writer.backup import save_conflicts

        backup = slashed(save_conflicts(plans))
    for plan in plans:
        try:
            if plan.ownership:
                _apply_tracked(plan, plan.ownership, progress)
            else:
                _apply_untracked(plan, progress)
        except OSError as error:
            raise os_fault(error, error.filename or plan.folder, "write") from None
    return backup


def check_unchanged(plans: Sequence[Plan]) -> None:
    """Before anything is written, so that an edit made during a prompt stops the whole run."""
    stale = []
    for plan in plans:
        stale += [_path(plan, it.destroys) for it in plan.changes if it.seen and _has_changed(plan, it)]
        if plan.ownership and (created := [it.path for it in plan.changes if not it.seen]):
            disk = Disk(plan.folder)
            for change in plan.changes:
                if not change.new:
                    disk.will_go(change.path)
            stale += [_path(plan, path) for path in created if disk.look(path)]
    if stale:
        raise changed_meanwhile(*dict.fromkeys(stale))


def _apply_tracked(plan: Plan, ownership: Ownership, progress: Progress | None) -> None:
    folder, records = plan.folder, plan.records
    _remove(f"{folder}/{TEMPORARY}")
    if os.path.lexists(f"{folder}/{PENDING}"):
        _tidy_after_interruption(folder, ownership)
    if ownership.is_settled and not plan.changes and [*records.in_order()] == [*ownership.records.in_order()]:
        return
    write_file(f"{folder}/{PENDING}", dump_manifest(records))
    digests = {path: file.sha256 for path, file in files_of(records.in_order())}
    _delete(plan)
    made: set[str] = set()
    for change in counted([change for change in plan.changes if change.new], progress):
        # A resource is read only as it is written, and may have been saved since the plan.
        if (written := _write(plan, change, made)) and written[0] != digests[change.path]:
            records = records.with_digest(change.path, *written)
            write_file(f"{folder}/{PENDING}", dump_manifest(records))
    _commit(folder, records)


def _apply_untracked(plan: Plan, progress: Progress | None) -> None:
    """No later run would finish this, so a plan that only creates files takes them back if it fails."""
    _delete(plan)
    written, made = [], set[str]()
    try:
        for change in counted([change for change in plan.changes if change.new], progress):
            _write(plan, change, made)
            written.append(change)
    except BaseException:
        if not any(change.seen for change in plan.changes):
            with suppress(OSError):
                for change in written:
                    if change.new and fingerprint(path := _path(plan, change.path)) == change.new.digest():
                        _remove(path)
                _remove_empty_folders(plan.folder, [change.path for change in plan.changes])
        raise
    if plan.is_users and plan.changes:
        names = [change.path for change in plan.changes]
        folders = {os.path.dirname(_real(plan, name)) for name in (*names, *_parents(names), "")}
        for folder in filter(os.path.isdir, folders):
            flush(folder)


def _delete(plan: Plan) -> None:
    doomed = {change.destroys: change for change in plan.changes if change.obstacle or not change.new}
    for path in sorted(doomed):
        _remove(_path(plan, path), partial(_insist_unchanged, plan, doomed[path]))
    _remove_empty_folders(plan.folder, doomed)


def _write(plan: Plan, change: Change, made: set[str]) -> tuple[str, bool] | None:
    """If the bytes are read from another file only now, returns the `measure` of those that were written."""
    assert change.new
    path, mode = _real(plan, change.path), None
    if not change.old:
        _make_room(path, made)
    elif plan.is_users:
        mode = os.stat(path).st_mode & 0o777
        if change.new.executable:
            mode |= (mode & 0o444) >> 2
    with beside(path, change.new, mode) as temporary:
        is_read_now = change.new.stored_at and change.new.in_memory is None
        written = stored_file(temporary, os.stat(temporary)).measure() if is_read_now else None
        if plan.is_users:
            flush(temporary)
        if change.old:
            replace(temporary, path, lambda: _insist_unchanged(plan, change))
        elif not move_if_absent(temporary, path):
            raise changed_meanwhile(_path(plan, change.path))
    return written


def _path(plan: Plan, name: str) -> str:
    return f"{plan.folder}/{name}" if plan.folder else name


def _real(plan: Plan, name: str) -> str:
    return os.path.realpath(_path(plan, name)) if plan.is_users else _path(plan, name)


def _has_changed(plan: Plan, change: Change) -> bool:
    """A file that has gone counts as unchanged, since nothing is left to lose."""
    return fingerprint(_real(plan, change.destroys)) not in (change.seen, None)


def _insist_unchanged(plan: Plan, change: Change) -> None:
    if _has_changed(plan, change):
        raise changed_meanwhile(_path(plan, change.destroys))


def _make_room(path: str, made: set[str]) -> None:
    """`made` gathers the folders that this plan creates, in which nothing is in the way."""
    if (parent := os.path.dirname(path) or ".") in made:
        return
    try:
        os.mkdir(parent)
    except FileNotFoundError:
        os.makedirs(parent)
    except FileExistsError:
        # Empty folders may stand where the file belongs. One that has gained a file stays, and stops us.
        if os.path.isdir(path) and not os.path.islink(path):
            for folder, _, _ in os.walk(path, topdown=False):
                _remove(f"{folder}/{TEMPORARY}")
                with suppress(OSError):
                    os.rmdir(folder)
        return
    made.add(parent)


def _commit(folder: str, records: Records) -> None:
    attributes = f"{folder}/{ATTRIBUTES}"
    if not records.skills and fingerprint(attributes) == MERGE_RULE.digest():
        _remove(attributes)
    elif records.skills and not os.path.lexists(attributes) and is_in_git(folder):
        write_file(attributes, MERGE_RULE)
    if records.skills or records.bundled:
        replace(f"{folder}/{PENDING}", f"{folder}/{MANIFEST}")
    else:
        _remove(f"{folder}/{MANIFEST}")
        _remove(f"{folder}/{PENDING}")


def is_in_git(folder: str) -> bool:
    real = os.path.realpath(folder).replace(os.sep, "/")
    return any(os.path.exists(f"{above}/.git") for above in _parents([f"{real}/"]))


def _tidy_after_interruption(folder: str, ownership: Ownership) -> None:
    """The pending manifest is about to be replaced, so what it told us first goes into the manifest."""
    disk = Disk(folder)
    parents = _parents([*ownership.rivals, *dict(files_of(ownership.records.in_order()))])
    paths = [f"{parent}/{TEMPORARY}" for parent in sorted(parents)]
    leftovers = [path for path in paths if not isinstance(disk.look(path), Obstacle)]
    for path in leftovers:
        _remove(f"{folder}/{path}")
    _remove_empty_folders(folder, leftovers)
    write_file(f"{folder}/{MANIFEST}", dump_manifest(ownership.records))


def _remove(path: str, check: Callable[[], None] = lambda: None) -> None:
    """`check` runs before each try."""

    def act() -> None:
        check()
        _remove_now(path)

    patiently(act)


def _remove_now(path: str) -> None:
    try:
        is_folder = stat.S_ISDIR(os.lstat(path).st_mode)
    except (FileNotFoundError, NotADirectoryError):
        return
    if is_folder:
        import shutil

        shutil.rmtree(path)
    else:
        os.unlink(path)


def _parents(paths: Iterable[str]) -> set[str]:
    return {path[:index] for path in paths for index, letter in enumerate(path) if letter == "/"}


def _remove_empty_folders(top: str, above: Iterable[str]) -> None:
    for folder in sorted(_parents(above), reverse=True):
        try:
            os.rmdir(os.path.join(top, folder))
        except OSError as error:
            if error.errno not in _FOLDER_STAYS:
                raise
