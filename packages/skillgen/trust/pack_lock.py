"""The lock that comes with a pack: what its author pinned and accepted."""

import os

from skillgen.errors import SkillgenError, fault
from skillgen.files.read import decode, is_within
from skillgen.limits import RESOURCE_BYTES
from skillgen.markdown.conflict_markers import marker_line
from skillgen.model.pack import LOCK_FILE, Location
from skillgen.sources.shapes import SOURCE_FOLDER
from skillgen.sources.spec import COMMIT, parse_remote
from skillgen.trust.lockfile import Lock, parse_lock


def lock_path_of(location: Location) -> str:
    """Beside `pack.yaml`, or beside a `.pack/` that holds it. The file need not be there."""
    folder = location.folder
    above = os.path.normpath(os.path.join(folder, os.pardir))
    is_inside = not location.root or is_within(above, location.root)
    is_source_folder = os.path.basename(os.path.abspath(folder)) == SOURCE_FOLDER
    return os.path.join(above if is_source_folder and is_inside else folder, LOCK_FILE)


def lock_of(location: Location) -> Lock:
    """Empty if the pack has none."""
    path, source = lock_path_of(location), location.source
    fix = "ask the pack's author to mend it" if location.identity else ""
    if location.identity and source.is_link(path):
        raise fault(path, None, "a pack's lock cannot be a symlink", fix)
    if source.kind(path) != "file":
        return {}
    text = decode(source.read_bytes(path, RESOURCE_BYTES), path)
    if line := marker_line(text):
        raise fault(path, line, "it holds a merge conflict", fix or "run `skillgen emit` beside it")
    try:
        lock = parse_lock(text, path)
    except SkillgenError as error:
        raise SkillgenError(*(it._replace(fix=fix or it.fix) for it in error.problems)) from None
    for key, locked in lock.items():
        # Whoever reads the source takes it for that commit.
        if COMMIT.fullmatch(ref := parse_remote(key).ref) and ref != locked.pin.revision:
            raise fault(path, None, f"it pins {key} to another commit", fix or "run `skillgen update`")
    return lock
