"""`emit` and `check`: the commands that compare a render with the output folders."""

from typing import Unpack

from skillgen.commands.budget import warn_if_over_budget
from skillgen.commands.pinning import consented, warn_of_new_powers
from skillgen.commands.result import Result, folder_results
from skillgen.errors import ConflictError
from skillgen.model.powers import Ask, Grant
from skillgen.progress import Progress
from skillgen.request import Options, make_request
from skillgen.run import open_run
from skillgen.writer.apply import carry_out
from skillgen.writer.conflicts import refusals
from skillgen.writer.plan import Change, make_plan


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
        outputs = run.build(run.load(), progress)
        warn_if_over_budget(outputs, run.report)
        plans = [make_plan(output) for output in outputs]
        adopt = run.project.command("adopt")
        if not force and (problems := [problem for plan in plans for problem in refusals(plan, adopt)]):
            raise ConflictError(*problems)
        if dry_run:
            warn_of_new_powers(run, outputs, plans, locked)
        else:
            with consented(run, outputs, plans, locked, yes, ask) as accepted:
                backup = carry_out(plans, progress)
        folders = folder_results(outputs, plans, run.report)
    return Result(folders, run.warnings, backup, accepted)


def check(
    *, exact: bool = False, locked: bool = False, progress: Progress | None = None, **options: Unpack[Options]
) -> Result:
    """Compares the output folders with a fresh render, and gives a diff for each difference."""

    def diff(change: Change, path: str) -> str:
        from skillgen.writer.diff import unified_diff

        return unified_diff(change, path, exact)

    with open_run(make_request(options), "compare") as run:
        outputs = run.build(run.load(), progress)
        warn_if_over_budget(outputs, run.report)
        plans = [make_plan(output, exact and output.folder in run.folders) for output in outputs]
        warn_of_new_powers(run, outputs, plans, locked)
        folders = folder_results(outputs, plans, run.report, diff)
    return Result(folders, run.warnings)
