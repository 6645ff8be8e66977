"""What one run has fetched."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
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

    def shown(self, text: str) -> str:
        """Names fetched files by their source, since a cache or scratch path tells nothing."""
        for fetched in self.by_entry.values():
            text = text.replace(fetched.unpacked.root, fetched.source.key)
        return text

    def reword(self, report: Report) -> None:
        for problems in (report.errors, report.warnings):
            problems[:] = map(self._reworded, problems)

    @contextmanager
    def rewording(self, report: Report) -> Iterator[None]:
        """For a block that reads the packs' files itself: covers what it reports and what it raises."""
        try:
            yield
        except SkillgenError as error:
            raise type(error)(*dict.fromkeys(map(self._reworded, error.problems))) from None
        self.reword(report)

    def _reworded(self, problem: Problem) -> Problem:
        path, line, cause, fix = problem
        return Problem(path and self.shown(path), line, self.shown(cause), self.shown(fix))
