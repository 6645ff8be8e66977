"""`emit` and `check`: the commands that compare a build with the output folders."""

import posixpath
from collections.abc import Callable, Sequence
from typing import Unpack

from attrs import frozen

from skillgen.deliver import (
    conflicts_in,
    consent,
    finish_git_merge,
    plan_delivery,
    plan_index,
    plan_lock,
    refuse_to_lose_work,
    remember_places,
    unsettled,
    warn_if_over_budget,
    warn_of_new_powers,
)
from skillgen.errors import ConflictError, Problem, Report, slashed
from skillgen.model.output import Ask, Grant, Output, Progress
from skillgen.model.pack import LOCK_FILE
from skillgen.request import Options, make_request
from skillgen.run import Run, open_run
from skillgen.templating.variables import Values
from skillgen.writer.apply import carry_out
from skillgen.writer.generated import lost_exec_bits, plan_exactly, plan_skills
from skillgen.writer.plan import Change, Plan
from skillgen.writer.user_files import look_at


@frozen
class FileChange:
    action: str
    """One of create, update and delete."""
    path: str
    conflict: str | None
    """One of edited, foreign and unmerged, when the file on disk may hold someone's work."""
    diff: str = ""


@frozen
class FolderResult:
    folder: str
    target: str
    skills: int
    unchanged: int
    changes: tuple[FileChange, ...]


@frozen
class Result:
    folders: tuple[FolderResult, ...]
    warnings: tuple[Problem, ...]
    backup: str | None = None
    """Where `force` saved what it overwrote."""
    accepted: tuple[Grant, ...] = ()
    """The powers of remote packs that this run accepted."""
    index: tuple[FileChange, ...] = ()
    """The files whose index of skills changes."""

    @property
    def changes(self) -> tuple[FileChange, ...]:
        return tuple(change for folder in self.folders for change in folder.changes) + self.index

    @property
    def up_to_date(self) -> bool:
        return not self.changes


def folder_results(
    outputs: Sequence[Output],
    plans: Sequence[Plan],
    report: Report,
    diff: Callable[[Change, str], str] | None = None,
) -> tuple[FolderResult, ...]:
    folders = []
    for output, plan in zip(outputs, plans, strict=True):
        report.warnings += plan.warnings
        changes = file_changes([plan], diff)
        folders.append(
            FolderResult(
                slashed(plan.folder), output.target.name, len(output.skills), plan.unchanged, changes
            )
        )
    return tuple(folders)


def file_changes(
    plans: Sequence[Plan], diff: Callable[[Change, str], str] | None = None
) -> tuple[FileChange, ...]:
    found = (
        (change, slashed(posixpath.join(plan.folder, change.path)))
        for plan in plans
        for change in plan.changes
    )
    return tuple(
        FileChange(it.action, path, it.conflict, diff(it, path) if diff else "") for it, path in found
    )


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
    backup = None
    accepted: tuple[Grant, ...] = ()
    with open_run(make_request(options), "compare" if dry_run else "write") as run:
        seen = look_at(run.project.root, [LOCK_FILE])
        if not dry_run:
            finish_git_merge(run)
        outputs, plans, index = delivery = plan_delivery(run, *_build(run, progress))
        if not force:
            refuse_to_lose_work(run, delivery)
        if dry_run:
            warn_of_new_powers(run, outputs, plans, locked)
        else:
            accepted, review = consent(run, outputs, plans, locked, yes, ask)
            records = [remember_places(run), plan_lock(run.project.root, review, seen)]
            backup = carry_out([*plans, *index, *records], progress)
        if run.project.config and not run.project.is_personal:
            run.report.warnings += [problem for plan in plans for problem in lost_exec_bits(plan)]
        folders = folder_results(outputs, plans, run.report)
    if conflicts := conflicts_in(outputs):
        raise ConflictError(*unsettled(run, conflicts, "" if dry_run else "every other skill is written"))
    return Result(folders, run.warnings, backup, accepted, file_changes(index))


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
        folders = folder_results(outputs, plans, run.report, diff)
        index = file_changes(plan_index(run, values, outputs), diff)
    if conflicts := conflicts_in(outputs):
        raise ConflictError(*unsettled(run, conflicts))
    return Result(folders, run.warnings, index=index)


def _build(run: Run, progress: Progress | None) -> tuple[list[Output], Values]:
    """The packs are let go when this returns, so that planning can use their memory."""
    loaded = run.load()
    outputs = run.build(loaded, progress)
    warn_if_over_budget(outputs, run.report)
    return outputs, loaded.values
