"""Holds a build against the project's lock and policies, asks about new powers, and plans the next lock."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from attrs import evolve

from skillgen.errors import Problem, SkillgenError
from skillgen.model.output import Ask, Grant, Output
from skillgen.model.pack import LOCK_FILE
from skillgen.run import Run
from skillgen.writer.plan import Plan
from skillgen.writer.user_files import Seen, plan_edits

if TYPE_CHECKING:
    from skillgen.trust.consent import Review


def review_of(run: Run, outputs: Sequence[Output], locked: bool = False) -> "Review":
    """With `locked`, raises if the lock would change. Raises for a power that a policy denies."""
    from skillgen.trust.consent import insist_on_lock, review

    if policies := run.policies():
        from skillgen.trust.policy import refuse_denied_powers

        refuse_denied_powers(policies, outputs)
    found = review(run.lock, run.sources.remote, outputs, not run.request.packs, run.is_whole)
    idle = {key: run.lock[key] for key in run.idle_keys & run.lock.keys()}
    found = evolve(found, after=idle | found.after)
    if locked:
        insist_on_lock(found, run.sources.remote, run.project.lock_path)
        # An older lock may not say whose each pin is. That passes, and must not be written either.
        return evolve(found, after=found.before)
    return found


def warn_of_new_powers(run: Run, outputs: Sequence[Output], plans: Sequence[Plan], locked: bool) -> None:
    """For a run that writes nothing: says what a real one would ask."""
    if _needs_review(run):
        from skillgen.trust.consent import listed

        found = review_of(run, outputs, locked)
        run.report.warnings += [*listed(_to_ask(found, plans)), *about_merge(run, found, is_saved=False)]


def consent(
    run: Run, outputs: Sequence[Output], plans: Sequence[Plan], locked: bool, yes: bool, ask: Ask | None
) -> tuple[tuple[Grant, ...], "Review | None"]:
    """Raises unless the plans may go ahead. Returns what was accepted, and the review for `plan_lock`."""
    if not _needs_review(run):
        return (), None
    from skillgen.trust.consent import obtain_consent

    found = review_of(run, outputs, locked)
    obtain_consent(grants := _to_ask(found, plans), yes, ask)
    run.report.warnings += about_merge(run, found)
    return grants, found


def about_merge(run: Run, found: "Review", is_saved: bool = True) -> list[Problem]:
    """Tells of a merge conflict in the lock, and of each pin of one side that gives way."""
    if not found.is_merge:
        return []
    path = run.project.lock_path
    if not is_saved:
        disputes = (it.pin.dispute for key, it in found.before.items() if key in found.after)
        if dispute := next(filter(None, disputes), None):
            return [dispute]
        fix = f"run `{run.project.command('emit')}`, which merges its two sides"
        return [Problem(path, None, "it holds a merge conflict", fix)]
    lines = ["it held a merge conflict, and its two sides are now merged"]
    for key in sorted(found.before.keys() & found.after):
        now = found.after[key].pin.revision
        if others := " and ".join(it[:12] for it in found.before[key].sides if it != now):
            lines.append(f"    {key} is pinned at {now[:12]}, in place of {others}")
    return [Problem(path, None, "\n".join(lines), "mark it as resolved with `git add`")]


def plan_lock(root: str, found: "Review | None", seen: Seen) -> Plan:
    """`seen` is from before the run first read the lock."""
    files = {}
    if found and (found.after != found.before or found.is_merge):
        from skillgen.trust.lockfile import dump_lock

        if disputes := [it.pin.dispute for it in found.after.values() if it.pin.dispute]:
            raise SkillgenError(*disputes)
        files[LOCK_FILE] = dump_lock(found.after)
    return plan_edits(root, files, seen)


def _needs_review(run: Run) -> bool:
    """Whether there is a remote source, a policy, or a lock that may have outlived its last source."""
    has_lock = not run.request.packs and os.path.lexists(run.project.lock_path)
    return bool(run.sources.remote or run.policies() or has_lock)


def _to_ask(found: "Review", plans: Sequence[Plan]) -> tuple[Grant, ...]:
    """No lock remembers consent to a one-off `--pack`, so that is asked for each skill that changes."""
    changing = {change.skill_id for plan in plans for change in plan.changes}
    return tuple(grant for grant in found.new if grant.source in found.after or grant.skill in changing)
