"""Plans files that no manifest tracks, because they are the user's: settings, overlays and scaffolds.

seen = look_at(folder, ["notes.md"])    # first, and only then read the file
carry_out([plan_edits(folder, {"notes.md": File(new_text)}, seen)])
"""

import os
from collections.abc import Iterable, Mapping

from skillgen.errors import Problem, SkillgenError, fault
from skillgen.files.folder_lock import locked
from skillgen.files.tree import File, Tree, stored_file
from skillgen.writer.apply import carry_out
from skillgen.writer.disk import fingerprint
from skillgen.writer.plan import Change, Plan, changed_meanwhile

Seen = Mapping[str, str]
"""By path, the fingerprint of each file that was there."""


def look_at(folder: str, names: Iterable[str]) -> Seen:
    paths = {name: os.path.realpath(os.path.join(folder, name)) for name in names}
    return {
        name: seen for name, path in paths.items() if os.path.isfile(path) and (seen := fingerprint(path))
    }


def plan_edits(folder: str, files: Mapping[str, File | None], seen: Seen) -> Plan:
    """None deletes a file. A file that is not in `seen` is only created, never replaced."""
    now, changes = look_at(folder, files), []
    if stale := [os.path.join(folder, name) for name in files if now.get(name) != seen.get(name)]:
        raise changed_meanwhile(*stale)
    for name, new in files.items():
        if name in seen:
            old = stored_file(path := os.path.join(folder, name), os.stat(path))
            changes.append(Change("update" if new else "delete", name, new, old, seen[name]))
        elif new:
            changes.append(Change("create", name, new, None))
    return Plan(folder, changes, is_users=True)


def create_files(folder: str, files: Tree, fix: str, is_copy: bool = False) -> None:
    """Creates all of the files or none. A copy of what exists elsewhere is not flushed, which is quicker."""
    refuse_existing(folder, files, fix)
    with locked([folder], writing=True):
        carry_out([plan_edits(folder, files, {})._replace(is_users=not is_copy)])


def refuse_existing(folder: str, names: Iterable[str], fix: str) -> None:
    if os.path.lexists(folder) and not os.path.isdir(folder):
        raise fault(folder, None, "this is a file, not a folder", fix)
    if paths := [path for name in names if os.path.lexists(path := os.path.join(folder, name))]:
        raise SkillgenError(*(Problem(path, None, "it exists already", fix) for path in paths))
