"""Undoes what Windows does to a pack's files, so that every system writes the same output.

Windows has no exec bit, and git may end lines with CRLF there. Git's index knows a local file as it was
committed, and a fetched source comes with a listing.
"""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from attrs import evolve

from skillgen.errors import fault
from skillgen.files import tree
from skillgen.files.git import run_git
from skillgen.files.tree import File, Stored
from skillgen.model.pack import Location
from skillgen.sources.shapes import BUILT_IN


class Committed(NamedTuple):
    executable: bool
    has_gained_crlf: bool = False
    is_link: bool = False


def restorer(location: Location) -> Callable[[File], File]:
    """For the files of one pack. Nothing is looked up until one comes."""

    @cache
    def known() -> dict[str, Committed]:
        if location.root:
            return _listed(location.root)
        return {} if location.identity else tracked(location.folder)

    def restore(file: File) -> File:
        if os.path.dirname(location.folder) == BUILT_IN:
            # Built-in scripts are run with `sh`, since an installer may not keep the bit.
            return evolve(file, executable=False, is_bit_known=True)
        return restored(file, known())

    return restore


def restored(file: File, known: dict[str, Committed]) -> File:
    """`known` is by real paths. On Windows, a file that is not in it is executable if it starts with `#!`."""
    if not isinstance(stored := file.data, Stored):
        return file
    committed = known.get(os.path.realpath(stored.path)) if known else None
    if committed and committed.is_link:
        # A real link would have been followed to its target.
        fix = "turn on Developer Mode, then clone again with `git clone -c core.symlinks=true`"
        raise fault(stored.path, None, "this is a symlink, but git checked it out as a plain file", fix)
    if committed and committed.has_gained_crlf:
        size = sum(map(len, File(stored._replace(as_lf=True)).chunks()))
        file = evolve(file, data=Stored(stored.path, size, as_lf=True))
    if not tree.IS_WINDOWS or file.is_bit_known:
        return file
    if committed:
        return evolve(file, executable=committed.executable, is_bit_known=True)
    return evolve(file, executable=has_shebang(file))


def has_shebang(file: File) -> bool:
    return next(iter(file.chunks()), b"").startswith(b"#!")


def tracked(folder: str, pathspec: str = ".") -> dict[str, Committed]:
    """By real paths. Empty outside a work tree, or without git."""
    found, folder = {}, os.path.realpath(folder)
    for entry in _index_entries(folder, pathspec):
        staged, endings, name = entry.split("\t", 2)
        # With the attribute eol=crlf, a checkout has CRLF on every system.
        has_gained_crlf = endings.split()[:2] == ["i/lf", "w/crlf"] and "eol=crlf" not in endings
        mode, path = staged.partition(" ")[0], os.path.normpath(f"{folder}/{name}")
        found[path] = Committed(mode == "100755", has_gained_crlf, is_link=mode == "120000")
    return found


def _listed(root: str) -> dict[str, Committed]:
    from skillgen.sources.cache import listing_of

    top = os.path.realpath(root)
    return {
        os.path.normpath(f"{top}/{name}"): Committed(kind == "executable")
        for name, (kind, _) in listing_of(root).items()
    }


def _index_entries(folder: str, pathspec: str) -> list[str]:
    if not any((above / ".git").exists() for above in Path(folder, "file").parents):
        return []
    try:
        listing = run_git(folder, "ls-files", "-z", "--stage", "--eol", pathspec).stdout
    except OSError:
        return []
    return os.fsdecode(listing).split("\0")[:-1]
