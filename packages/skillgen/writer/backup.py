"""Saves what `--force` is about to destroy."""

import os
import shutil
import tempfile
import time
from collections.abc import Sequence

from platformdirs import user_state_dir

from skillgen.errors import os_fault
from skillgen.files.atomic import flush, flush_tree
from skillgen.writer.disk import fingerprint
from skillgen.writer.plan import Plan, changed_meanwhile


def save_conflicts(plans: Sequence[Plan]) -> str:
    """Returns a new folder, outside the project so that no agent loads the copies and nobody commits them."""
    backups = os.path.join(user_state_dir("skillgen", appauthor=False), "backups")
    plans = [plan for plan in plans if not plan.is_users or any(it.conflict for it in plan.changes)]
    try:
        os.makedirs(backups, exist_ok=True)
        folder = tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=backups)
        for number, plan in enumerate(plans, 1):
            agent = os.path.basename(os.path.dirname(os.path.abspath(plan.folder))).lstrip(".")
            into = os.path.join(folder, f"{number}-{agent}") if len(plans) > 1 else folder
            for path, seen in {it.destroys: it.seen for it in plan.changes if it.conflict}.items():
                _copy(source := os.path.join(plan.folder, path), copy := os.path.join(into, path))
                if fingerprint(copy) != seen:
                    raise changed_meanwhile(source)
        flush_tree(folder)
        flush(os.path.dirname(backups))
    except OSError as error:
        raise os_fault(error, backups, "save a backup in") from None
    return folder


def _copy(source: str, copy: str) -> None:
    os.makedirs(os.path.dirname(copy), exist_ok=True)
    if os.path.isdir(source) and not os.path.islink(source):
        shutil.copytree(source, copy, symlinks=True, dirs_exist_ok=True)
    else:
        shutil.copy2(source, copy, follow_symlinks=False)
