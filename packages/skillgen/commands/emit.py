"""`emit` and `check`: the commands that compare a build with the output folders."""

from typing import Unpack

from attrs import evolve

from skillgen.deliver import (
    Result,
    conflicts_in,
    deliver,
    file_changes,
    finish_git_merge,
    folder_results,
    plan_delivery,
    plan_index,
    plan_vendored,
    refuse_to_lose_work,
    result_of,
    unsettled,
    warn_if_over_budget,
)
from skillgen.errors import ConflictError
from skillgen.model.output import Ask, Output, Progress
from skillgen.model.pack import LOCK_FILE
from skillgen.request import Options, make_request
from skillgen.review import consent, plan_lock, warn_of_new_powers
from skillgen.run import Run, open_run
from skillgen.templating.variables import Values
from skillgen.writer.generated import plan_exactly, plan_skills
from skillgen.writer.plan import Change
from skillgen.writer.user_files import look_at


def emit(
    *,
    dry_run: bool = False,
    force: bool = False,
    locked: bool = False,
    yes: bool = False,
    ask: Ask | None = None,
    progress: Progress | None = None,
    **options: Unpack[Options],
) -> Result:
    """Writes the selected skills. If that would lose work, writes nothing and raises ConflictError.

    A remote pack's new powers need `yes`, or a true answer from `ask`. `locked` forbids changing the lock.
    """
    with open_run(make_request(options), "compare" if dry_run else "write") as run:
        seen = look_at(run.project.root, [LOCK_FILE])
        if not dry_run:
            finish_git_merge(run)
        outputs, plans, _ = delivery = plan_delivery(run, *_build(run, progress))
        if not force:
            refuse_to_lose_work(run, delivery)
        vendor = plan_vendored(run)
        if dry_run:
            warn_of_new_powers(run, outputs, plans, locked)
            result = result_of(run, delivery)
        else:
            accepted, review = consent(run, outputs, plans, locked, yes, ask)
            lock = plan_lock(run.project.root, review, seen)
            result = evolve(deliver(run, delivery, [lock, *vendor], progress), accepted=accepted)
    if conflicts := conflicts_in(outputs):
        raise ConflictError(*unsettled(run, conflicts, "" if dry_run else "every other skill is written"))
    return evolve(result, warnings=run.warnings, vendor=file_changes(vendor))


def check(
    *, exact: bool = False, locked: bool = False, progress: Progress | None = None, **options: Unpack[Options]
) -> Result:
    """Compares the output folders with a fresh render, and gives a diff for each difference."""

    def diff(change: Change, path: str) -> str:
        from skillgen.writer.diff import unified_diff

        return unified_diff(change, path, exact)

    with open_run(make_request(options), "compare") as run:
        outputs, values = _build(run, progress)
        plans = [
            plan_exactly(it.folder, it.tree()) if exact and it.folder in run.folders else plan_skills(it)
            for it in outputs
        ]
        warn_of_new_powers(run, outputs, plans, locked)
        if run.is_whole and any(it.rules.unmanaged == "deny" for it in run.policies()):
            from skillgen.auditing.find import refuse_unmanaged

            refuse_unmanaged(run)
        folders = folder_results(outputs, plans, run.report, diff)
        index = file_changes(plan_index(run, values, outputs), diff)
        vendor = file_changes(plan_vendored(run))
        upgrades = []
        if index or conflicts_in(outputs) or any(plan.changes for plan in plans):
            from skillgen.upgrades import changed_built_ins

            upgrades = changed_built_ins(run)
    if conflicts := conflicts_in(outputs):
        raise ConflictError(*upgrades, *unsettled(run, conflicts))
    return Result(folders, (*run.warnings, *upgrades), index=index, vendor=vendor)


def _build(run: Run, progress: Progress | None) -> tuple[list[Output], Values]:
    """The packs are let go when this returns, so that planning can use their memory."""
    loaded = run.load()
    outputs = run.build(loaded, progress)
    warn_if_over_budget(outputs, run.report)
    return outputs, loaded.values
