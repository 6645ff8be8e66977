"""`emit`, `check` and `clean`: the jobs that compare with an output folder."""

import os
from typing import TYPE_CHECKING, Unpack

from skillgen.api.pinned import pinned_run
from skillgen.api.result import Result, result_of
from skillgen.errors import ConflictError, Report
from skillgen.model.output import Output
from skillgen.pipeline import build, load
from skillgen.request import Options, make_request
from skillgen.writer.apply import Progress, carry_out
from skillgen.writer.conflicts import refusals
from skillgen.writer.lock import locked as taking_turns
from skillgen.writer.plan import Change, Plan, make_plan

if TYPE_CHECKING:
    from skillgen.project.review import Ask, Grant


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
    with pinned_run(request, report) as run:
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


def check(*, exact: bool = False, locked: bool = False, **options: Unpack[Options]) -> Result:
    """Compares the output folders with a fresh render, and gives a diff for each difference."""
    report = Report()
    request = make_request(options, report)

    def diff(change: Change, path: str) -> str:
        from skillgen.writer.diff import unified_diff

        return unified_diff(change, path, exact)

    with pinned_run(request, report) as run, taking_turns((it.folder for it in run.outputs), writing=False):
        plans = [make_plan(output, exact and output.folder in request.folders) for output in run.outputs]
        run.preview(plans, locked, report)
        result = result_of(run.outputs, plans, report, diff)
    return result._replace(warnings=tuple(dict.fromkeys(report.warnings)))


def clean(*, dry_run: bool = False, **options: Unpack[Options]) -> Result:
    """Removes every generated file that has not been edited; with `packs` or `skills`, only theirs."""
    report = Report()
    request = make_request(options, report, needs_packs=False)
    if request.names_packs:
        outputs = [
            output._replace(skills={})
            for output in build(request._replace(abandoned={}), load(request, report), report)
        ]
    else:
        report.raise_errors()
        only = {named.name for named in request.skills} if request.narrowed else None
        outputs = [
            Output(folder, target, {}, (), True, only)
            for folder, target in (request.folders | request.abandoned).items()
        ]
    outputs = [output for output in outputs if os.path.isdir(output.folder)]
    report = Report()
    with taking_turns((output.folder for output in outputs), writing=not dry_run):
        plans = [_sparing_edits(make_plan(output), report) for output in outputs]
        if not dry_run:
            carry_out(plans, None)
    return result_of(outputs, plans, report)


def _sparing_edits(plan: Plan, report: Report) -> Plan:
    """Edited files stay, and stay in the manifest, so that `adopt` can still take them up."""
    after = dict(plan.after)
    for change in plan.changes:
        if change.conflict:
            skill_id, _, name = change.path.partition("/")
            entry = after.setdefault(skill_id, plan.before[skill_id]._replace(files={}))
            entry.files[name] = plan.before[skill_id].files[name]
            report.warn(
                f"{plan.folder}/{change.path}",
                None,
                "kept: it was edited by hand",
                "delete it yourself if it is not needed",
            )
    return plan._replace(changes=[change for change in plan.changes if not change.conflict], after=after)
