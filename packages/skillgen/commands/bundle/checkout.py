"""Undoes what a checkout on Windows does to a pack's files, so that every system builds the same bundle.

Windows has no exec bit, and git may end lines with CRLF there. Git's index knows the files as committed.
"""

import os
import subprocess
import tempfile
from collections.abc import Iterable

from attrs import evolve, frozen

from skillgen.commands.bundle.contents import folder_above
from skillgen.commands.bundle.withheld import is_authored
from skillgen.errors import os_fault
from skillgen.files import tree
from skillgen.files.tree import File, Stored, Tree
from skillgen.model.pack import Pack


@frozen
class Checkout:
    """Of the files that git tracks, by their absolute paths."""

    executable: dict[str, bool]
    with_added_crlf: frozenset[str]
    scratch: str

    def with_exec_bits(self, files: Tree) -> Tree:
        if not tree.IS_WINDOWS:
            return files
        return {name: evolve(file, executable=self._is_executable(file)) for name, file in files.items()}

    def as_committed(self, files: Tree) -> Tree:
        """What was rendered is left as it is."""
        stored = self.with_exec_bits({name: file for name, file in files.items() if file.stored_at})
        for name, file in stored.items() if self.with_added_crlf else ():
            if os.path.abspath(str(file.stored_at)) in self.with_added_crlf:
                stored[name] = self._with_lf(file)
        return files | stored

    def _is_executable(self, file: File) -> bool:
        known = self.executable.get(os.path.abspath(file.stored_at)) if file.stored_at else None
        return next(iter(file.chunks()), b"").startswith(b"#!") if known is None else known

    def _with_lf(self, file: File) -> File:
        data = file.read().replace(b"\r\n", b"\n")
        try:
            descriptor, path = tempfile.mkstemp(dir=self.scratch)
            with os.fdopen(descriptor, "wb") as stream:
                stream.write(data)
        except OSError as error:
            raise os_fault(error, self.scratch, "write to") from None
        return evolve(file, data=Stored(path, len(data)))


def read_checkout(packs: Iterable[Pack], scratch: str) -> Checkout:
    executable, with_added_crlf = {}, set()
    authored = [pack for pack in packs if is_authored(pack)]
    places = [(pack.location.folder, ".") for pack in authored]
    places += [(above, ":(glob)*") for above in map(folder_above, authored) if above]
    for folder, pathspec in places:
        for entry in _index_entries(folder, pathspec):
            staged, endings, name = entry.split("\t", 2)
            path = os.path.abspath(os.path.join(folder, name))
            executable[path] = staged.startswith("100755")
            # With the attribute eol=crlf, a checkout has CRLF on every system.
            if endings.split()[:2] == ["i/lf", "w/crlf"] and "eol=crlf" not in endings:
                with_added_crlf.add(path)
    return Checkout(executable, frozenset(with_added_crlf), scratch)


def _index_entries(folder: str, pathspec: str) -> list[str]:
    """Empty outside a work tree, or without git."""
    command = [
        "git",
        "-C",
        folder,
        "-c",
        "core.fsmonitor=false",
        "ls-files",
        "-z",
        "--stage",
        "--eol",
        pathspec,
    ]
    # In a git hook, the other GIT_ variables describe the caller's repository and folder.
    env = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k.startswith("GIT_CONFIG")}
    try:
        listing = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, env=env).stdout
    except OSError:
        return []
    return os.fsdecode(listing).split("\0")[:-1]
