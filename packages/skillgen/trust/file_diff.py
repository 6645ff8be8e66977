"""Shows how a file that needs consent differs from the one that was accepted."""

import os
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

from skillgen.files.tree import File, stored_file
from skillgen.writer.diff import unified_diff
from skillgen.writer.plan import Change


class EarlierCopies:
    """The lock holds only digests. The bytes are looked for in the output folders, and then in the cache."""

    def __init__(self, output_folders: Iterable[str], cache_entries: Iterable[str]) -> None:
        self.output_folders, self.cache_entries = list(output_folders), list(cache_entries)

    def diff(self, name: str, new: File, accepted: Collection[str]) -> str:
        """`name` is `SKILL/PATH`, and `accepted` has the digests that were accepted under it."""
        old = (
            next((it for it in self._candidates(name) if it.digest() in accepted), None) if accepted else None
        )
        note = (
            f"{name}: the accepted copy is not at hand, so here is all of it\n"
            if accepted and not old
            else ""
        )
        return note + unified_diff(Change("update", name, new, old), name)

    def _candidates(self, name: str) -> Iterator[File]:
        emitted = (os.path.join(folder, name) for folder in self.output_folders)
        yield from (stored_file(path, os.stat(path)) for path in emitted if os.path.isfile(path))
        cached = self._cached_by_name.get(os.path.basename(name), [])
        yield from (stored_file(path, os.stat(path)) for path in cached if os.path.isfile(path))

    @cached_property
    def _cached_by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for entry in self.cache_entries:
            for folder, _, names in os.walk(entry):
                for name in names:
                    found.setdefault(name, []).append(os.path.join(folder, name))
        return found
