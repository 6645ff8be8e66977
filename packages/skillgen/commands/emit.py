"""`emit` and `check`: the jobs that compare a render with an output folder."""

from typing import TYPE_CHECKING, Unpack

from skillgen.commands.pinned import pinned_run
from skillgen.commands.result import Result, result_of
from skillgen.errors import ConflictError, Report
from skillgen.files.folder_lock import locked as taking_turns
from skillgen.progress import Progress
from skillgen.request import Options, make_request
from skillgen.writer.apply import carry_out
from skillgen.writer.conflicts import refusals
from skillgen.writer.plan import Change, make_plan

if TYPE_CHECKING:
    from skillgen.trust.consent import Ask, Grant


def emit(
    *,
    dry_run: bool = False,
    force: bool = False,
    locked: bool = False,
    yes: bool = False,
    ask: "Ask | None" = None,
    progress: Progress | None = None,
    **options: Unpack[Options],
) -> Result:
    """Writes the selected skills. If that would lose work, writes nothing and raises ConflictError.

    A remote pack's new powers need `yes`, or a true answer from `ask`. `locked` forbids changing the lock.
    """
    report = Report()
    request = make_request(options, report)
    with pinned_run(request, report, progress) as run:
        folders = [output.folder for output in run.outputs]
        folders += [request.project.root] * bool(run.concerns_lock and request.project.config)
        with taking_turns(folders, writing=not dry_run):
            plans = [make_plan(output) for output in run.outputs]
            if not force and (problems := [problem for plan in plans for problem in refusals(plan)]):
                raise ConflictError(*problems)
            backup = None
            accepted: tuple[Grant, ...] = ()
            if dry_run:
                run.preview(plans, locked, report)
            else:
                with run.consented(plans, locked, yes, ask) as accepted:
                    backup = carry_out(plans, progress)
    return result_of(run.outputs, plans, report)._replace(backup=backup, accepted=accepted)


def check(
    *, exact: bool = False, locked: bool = False, progress: Progress | None = None, **options: Unpack[Options]
) -> Result:
    """Compares the output folders with a fresh render, and gives a diff for each difference."""
    report = Report()
    request = make_request(options, report)

    def diff(change: Change, path: str) -> str:
        from skillgen.writer.diff import unified_diff

        return unified_diff(change, path, exact)

    with (
        pinned_run(request, report, progress) as run,
        taking_turns((it.folder for it in run.outputs), writing=False),
    ):
        plans = [make_plan(output, exact and output.folder in request.folders) for output in run.outputs]
        run.preview(plans, locked, report)
        result = result_of(run.outputs, plans, report, diff)
    return result._replace(warnings=tuple(dict.fromkeys(report.warnings)))
