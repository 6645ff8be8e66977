"""`update`: moves the pins of remote packs."""

from collections.abc import Iterable

from skillgen.commands.pack_changes import (
    PackChanges,
    changes_made,
    configured,
    consented_build,
    save_changes,
)
from skillgen.model.pack import CONFIG_FILE, LOCK_FILE
from skillgen.model.powers import Ask
from skillgen.project.listed_packs import matching
from skillgen.request import StrPath, as_list, make_request
from skillgen.run import open_run
from skillgen.sources.shapes import is_remote
from skillgen.sources.spec import parse_remote
from skillgen.trust.lockfile import read_lock
from skillgen.writer.edits import look_at


def update(
    packs: StrPath | Iterable[StrPath] = (),
    *,
    yes: bool = False,
    ask: Ask | None = None,
    project: StrPath = "",
    global_: bool = False,
) -> PackChanges:
    """Pins remote packs, all or those given by name or source, to what their refs and URLs hold now."""
    with open_run(make_request({"project": project, "global_": global_}), "configure") as run:
        seen = look_at(run.project.root, [CONFIG_FILE, LOCK_FILE])
        old, names = configured(run.project), as_list(packs)
        lock, listed = read_lock(old.lock_path), old.listed("packs")
        # A source that only another pack extends is named as the lock names it.
        keys = {name for name in names if name in lock}
        for index in matching([name for name in names if name not in keys], old, run.sources):
            if is_remote(spec := listed[index][0]):
                keys.add(parse_remote(spec).key)
            else:
                run.report.warn(None, None, f'"{spec}" is not a remote pack, so it has no pin to move')
        run.sources.unpin(keys if names else lock)
        found = consented_build(run, run.load(), yes, ask)
        save_changes(old, None, found, seen)
    return changes_made(old, run, found)
