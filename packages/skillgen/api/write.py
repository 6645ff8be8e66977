"""`emit`, `check` and `clean`: the jobs that compare with an output folder."""

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple, Unpack

from skillgen.api.pinned import pinned_run
from skillgen.errors import ConflictError, Problem, Report
from skillgen.model.output import Output
from skillgen.pipeline import build, load
from skillgen.request import Options, make_request
from skillgen.writer.apply import Progress, apply_plan
from skillgen.writer.lock import locked as taking_turns
from skillgen.writer.plan import Change, Plan, make_plan

if TYPE_CHECKING:
    from skillgen.project.review import Ask, Grant

_OR_FORCE = "or drop it with --force, which saves a copy"


class FileChange(NamedTuple):
    action: str
    """One of create, update and delete."""
    path: str
    conflict: str | None
    """Either edited or foreign, when the file on disk is not as skillgen wrote it."""
    diff: str = ""


class FolderResult(NamedTuple):
    folder: str
    target: str
    skills: int
    unchanged: int
    changes: tuple[FileChange, ...]


class Result(NamedTuple):
    folders: tuple[FolderResult, ...]
    warnings: tuple[Problem, ...]
    backup: str | None = None
    """Where `force` saved what it overwrote."""
    accepted: "tuple[Grant, ...]" = ()
    """The powers of remote packs that this run accepted."""

    @property
    def changes(self) -> tuple[FileChange, ...]:
        return tuple(change for folder in self.folders for change in folder.changes)

    @property
    def up_to_date(self) -> bool:
        return not self.changes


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
            if not force and (refusals := [problem for plan in plans for problem in _refusals(plan)]):
                raise ConflictError(*refusals)
            backup = None
            accepted: tuple[Grant, ...] = ()
            if dry_run:
                run.preview(plans, locked, report)
            else:
                with run.consented(plans, locked, yes, ask) as accepted:
                    backup = _carry_out(plans, progress)
    return _result(run.outputs, plans, report)._replace(backup=backup, accepted=accepted)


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
        result = _result(run.outputs, plans, report, diff)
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
            _carry_out(plans, None)
    return _result(outputs, plans, report)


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


def _refusals(plan: Plan) -> list[Problem]:
    problems = list(plan.downgrades)
    for change in plan.changes:
        if change.conflict == "edited":
            cause = "edited by hand" + ("" if change.new else ", and no longer in any pack")
            fix = f"keep the edit with `skillgen adopt {change.path.partition('/')[0]}`, {_OR_FORCE}"
        elif change.conflict:
            kind = change.obstacle.kind if change.obstacle else "file"
            cause = f"a {kind} that skillgen did not write is in the way"
            fix = f"move it, keep it with `skillgen adopt`, {_OR_FORCE}"
        else:
            continue
        problems.append(
            Problem(
                f"{plan.folder}/{change.obstacle.path if change.obstacle else change.path}", None, cause, fix
            )
        )
    return list(dict.fromkeys(problems))


def _carry_out(plans: Sequence[Plan], progress: Progress | None) -> str | None:
    backup = None
    if any(change.conflict for plan in plans for change in plan.changes):
        from skillgen.writer.backup import save_conflicts

        backup = save_conflicts(plans)
    for plan in plans:
        apply_plan(plan, progress)
    return backup


def _result(
    outputs: Sequence[Output],
    plans: Sequence[Plan],
    report: Report,
    diff: Callable[[Change, str], str] | None = None,
) -> Result:
    folders = []
    for output, plan in zip(outputs, plans, strict=True):
        report.warnings += plan.warnings
        changes = tuple(
            FileChange(c.action, path := f"{plan.folder}/{c.path}", c.conflict, diff(c, path) if diff else "")
            for c in plan.changes
        )
        folders.append(
            FolderResult(plan.folder, output.target.name, len(output.skills), plan.unchanged, changes)
        )
    return Result(tuple(folders), tuple(dict.fromkeys(report.warnings)))
