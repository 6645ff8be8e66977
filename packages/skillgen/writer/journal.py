"""Makes several of the user's files change together: the edits are first saved whole, under one name."""

import os
import shutil
from collections.abc import Collection, Iterable
from contextlib import suppress

from skillgen.errors import fault, os_fault, slashed
from skillgen.files.atomic import flush, flush_tree, patiently, replace, write_tree
from skillgen.files.read import is_within
from skillgen.files.tree import File
from skillgen.manifest import OWN_PREFIX
from skillgen.writer.apply import carry_out, check_unchanged
from skillgen.writer.disk import Disk
from skillgen.writer.plan import Plan
from skillgen.writer.user_files import Seen, look_at, plan_edits

_STAGING = f"{OWN_PREFIX}staging"
_JOURNAL = f"{OWN_PREFIX}pending"


def carry_out_together(plan: Plan) -> None:
    """If this is stopped, either nothing has changed, or `finish_interrupted` can do the rest."""
    if not plan.changes:
        return
    check_unchanged([plan])
    staging = os.path.join(plan.folder, _STAGING)
    steps = {f"{'write' if it.new else 'delete'}/{it.path}": it.new or File(b"") for it in plan.changes}
    try:
        shutil.rmtree(staging, ignore_errors=True)
        write_tree(staging, steps)
        flush_tree(staging)
        replace(staging, os.path.join(plan.folder, _JOURNAL))
        flush(plan.folder)
    except OSError as error:
        raise os_fault(error, error.filename or plan.folder, "write") from None
    _replay(plan.folder, _journal(plan.folder), {it.path: it.seen for it in plan.changes if it.seen})


def finish_interrupted(folder: str) -> str | None:
    """The user may have changed the files since, so each that is replaced now is saved. Returns where."""
    journal = os.path.join(folder, _JOURNAL)
    if os.path.islink(journal) or not os.path.isdir(journal):
        return None
    edits = _journal(folder)
    check_inside(folder, edits)
    seen = look_at(folder, edits)
    done = {name for name, file in edits.items() if file and file.digest() == seen.get(name)}
    return _replay(folder, edits, seen, seen.keys() - done)


def _journal(folder: str) -> dict[str, File | None]:
    steps = Disk(os.path.join(folder, _JOURNAL)).tree()
    return {
        step.partition("/")[2]: file if step.startswith("write/") else None for step, file in steps.items()
    }


def _replay(
    folder: str, edits: dict[str, File | None], seen: Seen, to_save: Collection[str] = ()
) -> str | None:
    plan = plan_edits(folder, edits, seen)
    changes = [it._replace(conflict="edited") if it.path in to_save else it for it in plan.changes]
    backup = carry_out([plan._replace(changes=changes)])
    with suppress(OSError):
        patiently(lambda: shutil.rmtree(os.path.join(folder, _JOURNAL)))
    return backup


def check_inside(folder: str, names: Iterable[str]) -> None:
    """A journal or a symlink may have come with a clone, so neither may lead a write to another folder."""
    for path in (os.path.join(folder, name) for name in names):
        if not is_within(os.path.realpath(path), os.path.realpath(folder)):
            raise fault(path, None, f"a symlink leads out of {slashed(folder)}", "remove the symlink")
