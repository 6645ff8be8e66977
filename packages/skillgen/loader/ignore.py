"""The `ignore` list of a `pack.yaml`."""

import os
from collections.abc import Callable, Collection
from functools import cache

from pathspec import GitIgnoreSpec

from skillgen.errors import fault
from skillgen.files.read import is_within
from skillgen.model.pack import Pack


def ignored_by(pack: Pack, folder: str, unread: Collection[str]) -> Callable[[str, bool], bool]:
    """Tells whether a real path, a folder's or not, is ignored. `folder` is the pack's real path."""
    try:
        patterns = GitIgnoreSpec.from_lines(pack.file.ignore if pack.file else ())
    except ValueError as error:
        line = pack.raw.line("ignore") if pack.raw else None
        path = pack.file_path
        raise fault(path, line, f'"ignore" has a bad pattern: {error}', "write it as in .gitignore") from None
    files = {os.path.join(os.path.realpath(above), name) for above, name in map(os.path.split, unread)}

    @cache
    def ignores(path: str, is_folder: bool) -> bool:
        if path in files:
            return True
        if path == folder or not is_within(path, folder):
            return False
        name = os.path.relpath(path, folder).replace(os.sep, "/")
        # As in git, nothing comes back from below an ignored folder.
        return ignores(os.path.dirname(path), True) or patterns.match_file(f"{name}/" if is_folder else name)

    return ignores
