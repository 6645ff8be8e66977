"""What one run has fetched."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from skillgen.errors import Problem, Report, SkillgenError
from skillgen.model.pack import Location
from skillgen.sources.locate import locate

if TYPE_CHECKING:
    from skillgen.sources.fetch import Fetched, Pin
    from skillgen.sources.spec import Source


class Session:
    """Fetches each source once, however many packs it holds. `pinned` gives a remote source's pin."""

    def __init__(self, pinned: "Callable[[Source], Pin | None]", report: Report) -> None:
        self.pinned, self.report = pinned, report
        self.remote: dict[str, Fetched] = {}
        """By the key under which the lock pins it."""
        self.by_entry: dict[str, Fetched] = {}
        self.saved: set[str] = set()
        self.failures: dict[str, SkillgenError] = {}

    def locate(self, spec: str, base: str, parent: Location | None) -> Location:
        return locate(spec, base, parent, self._obtain)

    def _obtain(self, source: "Source") -> "Fetched":
        from skillgen.sources.fetch import fetch

        is_remote = source.kind != "file"
        known = self.remote.get(source.key)
        if known and source.sha256 in ("", known.pin.revision):
            return known
        if source.spec in self.failures:
            raise self.failures[source.spec]
        try:
            fetched = fetch(source, self.pinned(source) if is_remote else None, self.report)
        except SkillgenError as error:
            self.failures[source.spec] = error
            raise
        # Two refs of one commit are one folder in the cache, and must be on a first run too.
        first = self.by_entry.setdefault(fetched.cache_entry, fetched)
        fetched = fetched._replace(unpacked=first.unpacked)
        if is_remote:
            self.remote[source.key] = fetched
        return fetched

    def keys_of(self, location: Location) -> list[str]:
        """The remote sources that hold a pack; none for a local one."""
        folder = location.folder + os.sep
        return [key for key, it in self.remote.items() if folder.startswith(it.unpacked.root + os.sep)]

    def unsaved(self) -> "list[Fetched]":
        return [it for entry, it in self.by_entry.items() if it.scratch and entry not in self.saved]

    def discard(self) -> None:
        """Deletes the scratch copies, once nothing will read the packs' files any more."""
        for scratch in filter(None, (fetched.scratch for fetched in self.by_entry.values())):
            import shutil

            shutil.rmtree(scratch, ignore_errors=True)

    def reword(self, report: Report) -> None:
        """Names files by their source, since a path in the cache or a scratch folder tells nothing."""
        for fetched in self.by_entry.values():
            root, key = fetched.unpacked.root, fetched.source.key
            for problems in (report.errors, report.warnings):
                problems[:] = (
                    Problem(path and path.replace(root, key), line, cause.replace(root, key), fix)
                    for path, line, cause, fix in problems
                )
