"""`emit` and `check`: the commands that compare a render with the output folders."""

from typing import Unpack

from skillgen.commands.budget import warn_if_over_budget
from skillgen.commands.index import index_refusals, plan_index
from skillgen.commands.pinning import consent, plan_lock, warn_of_new_powers
from skillgen.commands.places import remember_places
from skillgen.commands.result import Result, file_changes, folder_results
from skillgen.commands.unsettled import raise_unsettled, sparing_unsettled
from skillgen.errors import ConflictError
from skillgen.model.output import Ask, Grant, Output
from skillgen.model.pack import LOCK_FILE
from skillgen.progress import Progress
from skillgen.request import Options, make_request
from skillgen.run import Run, open_run
from skillgen.templating.variables import Values
from skillgen.writer.apply import carry_out
from skillgen.writer.generated import lost_exec_bits, plan_exactly, plan_skills
from skillgen.writer.plan import Change, refusals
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
    backup = None
    accepted: tuple[Grant, ...] = ()
    with open_run(make_request(options), "compare" if dry_run else "write") as run:
        seen = look_at(run.project.root, [LOCK_FILE])
        outputs, values = _build(run, progress)
        plans = sparing_unsettled([plan_skills(output) for output in outputs], run)
        index = plan_index(run, values, outputs)
        adopt = run.project.command("adopt")
        problems = [problem for plan in plans for problem in refusals(plan, adopt)] + index_refusals(index)
        if problems and not force:
            raise ConflictError(*problems)
        if dry_run:
            warn_of_new_powers(run, outputs, plans, locked)
        else:
            accepted, review = consent(run, outputs, plans, locked, yes, ask)
            records = [remember_places(run), plan_lock(run.project.root, review, seen)]
            backup = carry_out([*plans, *index, *records], progress)
        if run.project.config and not run.project.is_personal:
            run.report.warnings += [problem for plan in plans for problem in lost_exec_bits(plan)]
        folders = folder_results(outputs, plans, run.report)
    raise_unsettled(run, "" if dry_run else "every other skill is written")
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
    raise_unsettled(run, is_check=True)
    return Result(folders, run.warnings, index=index)


def _build(run: Run, progress: Progress | None) -> tuple[list[Output], Values]:
    """The packs are let go when this returns, so that planning can use their memory."""
    loaded = run.load()
    outputs = run.build(loaded, progress)
    warn_if_over_budget(outputs, run.report)
    return outputs, loaded.values
