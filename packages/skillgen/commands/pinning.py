"""Holds a run to `skillgen.lock`: what must be asked first, and what is recorded afterwards."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from skillgen.model.output import Output
from skillgen.model.powers import Ask, Grant
from skillgen.run import Run
from skillgen.writer.plan import Plan

if TYPE_CHECKING:
    from skillgen.trust.consent import Review


def review_of(run: Run, outputs: Sequence[Output], locked: bool = False) -> "Review":
    """With `locked`, raises if the lock would change."""
    from skillgen.trust.consent import insist_on_lock, review
    from skillgen.trust.lockfile import read_lock

    lock = read_lock(run.project.lock_path) if run.project.config else {}
    found = review(lock, run.sources.remote, outputs, not run.request.inputs.packs, run.is_whole)
    if locked:
        insist_on_lock(found, run.sources.remote, run.project.lock_path)
    return found


def warn_of_new_powers(run: Run, outputs: Sequence[Output], plans: Sequence[Plan], locked: bool) -> None:
    """For a run that writes nothing: says what a real one would ask."""
    if _concerns_lock(run):
        from skillgen.trust.consent import listed

        run.report.warnings += listed(_to_ask(review_of(run, outputs, locked), plans))


@contextmanager
def consented(
    run: Run, outputs: Sequence[Output], plans: Sequence[Plan], locked: bool, yes: bool, ask: Ask | None
) -> Iterator[tuple[Grant, ...]]:
    """Raises unless the block may write. If the block succeeds, the lock records what was accepted."""
    if not _concerns_lock(run):
        yield ()
        return
    from skillgen.trust.consent import obtain_consent
    from skillgen.trust.lockfile import write_lock

    found = review_of(run, outputs, locked)
    obtain_consent(grants := _to_ask(found, plans), yes, ask)
    yield grants
    if found.after != found.before:
        write_lock(run.project.lock_path, found.after)


def _concerns_lock(run: Run) -> bool:
    """Whether there is a remote source, or a lock that may have outlived its last one."""
    return bool(run.sources.remote) or (
        not run.request.inputs.packs and os.path.lexists(run.project.lock_path)
    )


def _to_ask(found: "Review", plans: Sequence[Plan]) -> tuple[Grant, ...]:
    """No lock remembers consent to a one-off `--pack`, so that is asked for each skill that changes."""
    changing = {change.path.partition("/")[0] for plan in plans for change in plan.changes}
    return tuple(grant for grant in found.new if grant.source in found.after or grant.skill in changing)
