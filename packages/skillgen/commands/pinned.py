"""A run that may change the lock. The cache takes what it fetched only if it succeeds."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from skillgen.errors import Report, fault
from skillgen.model.output import Output
from skillgen.progress import Progress
from skillgen.project.config import find_project
from skillgen.request import Request
from skillgen.resolver.resolve import Resolved
from skillgen.run import Loaded, build, keep_fetched, load
from skillgen.writer.plan import Plan

if TYPE_CHECKING:
    from skillgen.trust.consent import Ask, Grant, Review


class Run(NamedTuple):
    request: Request
    loaded: Loaded
    outputs: list[Output]
    with_powers: list[Resolved]

    @property
    def concerns_lock(self) -> bool:
        """Whether there is a remote source, or a lock that may have outlived its last one."""
        return bool(self.loaded.sources.remote) or (
            not self.request.names_packs and os.path.lexists(self.request.lock_path)
        )

    def review(self) -> "Review":
        from skillgen.trust.attribute_powers import remote_powers
        from skillgen.trust.consent import review
        from skillgen.trust.lockfile import read_lock

        request, sources = self.request, self.loaded.sources
        holders = {pack: sources.keys_of(pack.location) for pack in self.loaded.packs}
        powers = remote_powers(self.with_powers, holders, request.settings, self.loaded.selection)
        lock = read_lock(request.lock_path) if request.project.config else {}
        return review(lock, sources.remote, powers, not request.names_packs, request.is_whole)

    def preview(self, plans: Sequence[Plan], locked: bool, report: Report) -> None:
        """For a run that writes nothing: warns of what a real one would ask."""
        if self.concerns_lock:
            from skillgen.trust.consent import listed

            report.warnings += listed(self._to_ask(self._reviewed(locked), plans))

    @contextmanager
    def consented(
        self, plans: Sequence[Plan], locked: bool, yes: bool, ask: "Ask | None"
    ) -> "Iterator[tuple[Grant, ...]]":
        """Raises unless the block may write. If the block succeeds, the lock records that."""
        if not self.concerns_lock:
            yield ()
            return
        from skillgen.trust.consent import obtain_consent
        from skillgen.trust.lockfile import write_lock

        found = self._reviewed(locked)
        if found.after != found.before:
            self._check_not_overtaken(found)
        obtain_consent(grants := self._to_ask(found, plans), yes, ask)
        yield grants
        if found.after != found.before:
            write_lock(self.request.lock_path, found.after)

    def _reviewed(self, locked: bool) -> "Review":
        from skillgen.trust.consent import insist_on_lock

        found = self.review()
        if locked:
            insist_on_lock(found, self.loaded.sources.remote, self.request.lock_path)
        return found

    def _to_ask(self, found: "Review", plans: Sequence[Plan]) -> "tuple[Grant, ...]":
        """No lock remembers consent to a one-off `--pack`, so it is asked for each skill that changes."""
        changing = {change.path.partition("/")[0] for plan in plans for change in plan.changes}
        return tuple(grant for grant in found.new if grant.source in found.after or grant.skill in changing)

    def _check_not_overtaken(self, found: "Review") -> None:
        """An `add` or `update` that ended while this run was fetching must not be undone by it."""
        project, fetched = self.request.project, self.loaded.sources.remote
        moved = (move.source for move in found.moved if move.old and move.new)
        # Without `update`, only a digest in skillgen.yaml moves a pin.
        if (
            any(not fetched[key].source.sha256 for key in moved)
            or find_project(project.root).config != project.config
        ):
            raise fault(
                self.request.lock_path, None, "another run changed the project meanwhile", "run again"
            )


@contextmanager
def pinned_run(request: Request, report: Report, progress: Progress | None = None) -> Iterator[Run]:
    loaded = load(request, report)
    try:
        with_powers: list[Resolved] = []
        yield Run(request, loaded, build(request, loaded, report, with_powers, progress), with_powers)
        keep_fetched(loaded.sources, report)
    finally:
        loaded.sources.discard()
