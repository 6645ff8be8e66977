"""Brings a project's files in step with a build: its skills, its index and its record of places."""

import os
import posixpath
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from attrs import frozen

from skillgen.emitter.emit import describe, listing_cost
from skillgen.errors import ConflictError, Problem, Remark, Report, SkillgenError, slashed
from skillgen.files.read import entries_of
from skillgen.limits import LISTING_CHARS
from skillgen.loader.drafts import read_skill
from skillgen.manifest import read_manifest
from skillgen.model.output import Grant, Output, Progress
from skillgen.model.pack import EDITS, EditConflict
from skillgen.project.folders import Place, places_named_by, plan_places, read_places
from skillgen.run import Run
from skillgen.templating.variables import Values
from skillgen.writer.apply import carry_out
from skillgen.writer.generated import lost_exec_bits, plan_skills, sparing
from skillgen.writer.plan import Change, Plan, refusals

_MANY_EDITS = 3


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
    vendor: tuple[FileChange, ...] = ()
    """The changes to `.skillgen/vendor/`."""

    @property
    def changes(self) -> tuple[FileChange, ...]:
        return *(it for folder in self.folders for it in folder.changes), *self.index, *self.vendor

    @property
    def up_to_date(self) -> bool:
        return not self.changes


class Delivery(NamedTuple):
    """The plans for what a build gives."""

    outputs: Sequence[Output]
    skills: Sequence[Plan]
    """One for each output."""
    index_files: Sequence[Plan]


def plan_delivery(run: Run, outputs: Sequence[Output], values: Values) -> Delivery:
    """A skill with a conflict keeps the files that it has. It is written only where there are none."""
    held = {it.skill_id for it in conflicts_in(outputs)}
    plans = list(map(plan_output, outputs))
    if held:
        plans = [sparing(plan, held & plan.before.keys()) for plan in plans]
    return Delivery(outputs, plans, plan_index(run, values, outputs))


def deliver(
    run: Run, delivery: Delivery, records: Sequence[Plan] = (), progress: Progress | None = None
) -> Result:
    """Writes the skills, the index, the record of places, and last `records`."""
    plans = [*delivery.skills, *delivery.index_files, remember_places(run, delivery.skills), *records]
    return result_of(run, delivery, carry_out(plans, progress))


def result_of(run: Run, delivery: Delivery, backup: str | None = None) -> Result:
    """Its warnings go to the run's report."""
    if run.project.config and not run.project.is_personal:
        run.report.warnings += [problem for plan in delivery.skills for problem in lost_exec_bits(plan)]
    folders = folder_results(delivery.outputs, delivery.skills, run.report)
    return Result(folders, (), backup, index=file_changes(delivery.index_files))


def folder_results(
    outputs: Sequence[Output],
    plans: Sequence[Plan],
    report: Report,
    diff: Callable[[Change, str], str] | None = None,
) -> tuple[FolderResult, ...]:
    _narrow_remarks(outputs, plans, report)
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


def _narrow_remarks(outputs: Sequence[Output], plans: Sequence[Plan], report: Report) -> None:
    """From here on, the run says remarks only on the skills that arrive or change."""
    changed = [
        (skill_id, output.skills[skill_id])
        for output, plan in zip(outputs, plans, strict=True)
        for skill_id in output.skills.keys() & {it.skill_id for it in plan.changes}
    ]
    report.changed = {skill_id for skill_id, _ in changed}
    if any(len(skill.files) > 1 or skill.notices for _, skill in changed):
        from skillgen.project.ignored_files import dropped_from_commits

        report.warnings += dropped_from_commits(outputs, report.changed)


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


def plan_output(output: Output) -> Plan:
    plan = plan_skills(output)
    if any(change.conflict for change in plan.changes):
        from skillgen.edits.branches import past_git_merge

        return past_git_merge(plan)
    return plan


def finish_git_merge(run: Run) -> None:
    """Merges the stored edits that git has left in conflict. Call it before the packs are read."""
    packs = (it for it in (run.project.own_pack.folder, run.project.published) if it is not None)
    for folder in filter(os.path.isdir, (os.path.join(it, EDITS) for it in packs)):
        from skillgen.edits.branches import merge_stored_edits

        merge_stored_edits(folder, run.report)


def plan_index(run: Run, values: Values, outputs: Sequence[Output]) -> list[Plan]:
    """A narrower run cannot know what the index should say."""
    if not covers_the_project(run):
        return []
    from skillgen.project.index_files import plan_index_files

    return plan_index_files(run.project, values, [it for it in outputs if it.folder in run.folders])


def plan_vendored(run: Run) -> list[Plan]:
    """A narrower run leaves the folder alone. Once `vendor` is off, the folder is emptied."""
    config = run.project.config
    if not (config and covers_the_project(run) and (config.vendor or os.path.isdir(run.sources.vendor))):
        return []
    from skillgen.vendor import plan_vendor

    return [plan_vendor(run)]


def covers_the_project(run: Run) -> bool:
    """Whether it renders all of the project's skills, for all of its targets."""
    return run.is_whole and not run.request.chooses_folders


def refuse_to_lose_work(run: Run, delivery: Delivery) -> None:
    adopt = run.project.command("adopt")
    problems = [problem for plan in delivery.skills for problem in refusals(plan, adopt)]
    problems += index_refusals(delivery.index_files)
    edited = sum(it.conflict == "edited" for plan in delivery.skills for it in plan.changes)
    if edited >= _MANY_EDITS and not run.project.is_personal:
        from skillgen.project.formatters import suspicion

        problems.append(suspicion(run.project.root, [it.path for it in run.folders.values()], edited))
    if problems:
        raise ConflictError(*problems)


def index_refusals(plans: Sequence[Plan]) -> list[Problem]:
    """A block that git left in conflict is simply written again, after a copy of the file is saved."""
    fix = "move your text outside the block, or drop it with --force, which saves a copy"
    return [
        Problem(os.path.join(plan.folder, change.path), None, "its index was edited by hand", fix)
        for plan in plans
        for change in plan.changes
        if change.conflict == "edited"
    ]


def remember_places(run: Run, plans: Sequence[Plan]) -> Plan:
    """A dropped place is forgotten only by a run that empties it. An edit or a conflict can hold a skill."""
    # With --target, a run can write to a subfolder's place that the project does not name.
    written = {Place(it.name, it.path) for it in run.folders.values() if it.within}
    places = places_named_by(run.project) | (written if run.request.targets else set())
    if not covers_the_project(run) or any(plan.after for plan in plans if plan.folder in run.abandoned):
        places |= read_places(run.project)
    return plan_places(run.project, places)


def conflicts_in(outputs: Iterable[Output]) -> list[EditConflict]:
    """Those of the project's own edits."""
    found = (it for output in outputs for skill in output.skills.values() for it in skill.conflicts)
    return list(dict.fromkeys(found))


def unsettled(run: Run, conflicts: Sequence[EditConflict], done: str = "") -> tuple[Problem, ...]:
    """The conflicts, and how to end them. `done` says what the command did all the same."""
    if not conflicts:
        return ()
    return *run.sources.reworded([it.problem for it in conflicts]), to_settle(
        {it.skill_id for it in conflicts}, run, done
    )


def to_settle(ids: Collection[str], run: Run, done: str = "") -> Problem:
    cause = f"edits conflict with upstream in {', '.join(sorted(ids))}" + (f"; {done}" if done else "")
    command = run.project.command("settle")
    fix = f"keep yours with `{command} --mine`, take upstream's with --upstream, or merge by hand with --edit"
    return Problem(None, None, cause, fix)


def other_skills(output: Output, rendered: Iterable[str]) -> dict[str, int]:
    """The cost of each skill that the run neither renders nor prunes: hand-written ones, and other tools'."""
    if not os.path.isdir(output.folder):
        return {}
    names = {entry.name for entry in entries_of(output.folder) if entry.is_dir()}.difference(rendered)
    records = read_manifest(output.folder) if names else {}
    costs = {}
    for name in sorted(names):
        if not (name in records and output.covers(name, records[name].pack, records[name].source)):
            # An agent lists neither a folder with no SKILL.md nor one that it cannot read.
            with suppress(SkillgenError):
                skill = read_skill(os.path.join(output.folder, name), with_resources=False)
                costs[name] = listing_cost(skill, describe(skill))
    return costs


def warn_if_over_budget(outputs: Iterable[Output], report: Report) -> None:
    for output in outputs:
        others = sum(other_skills(output, output.skills).values()) if output.skills else 0
        used = others + sum(skill.listing_chars for skill in output.skills.values())
        if used > LISTING_CHARS:
            cause = f"the skill listing has {used:,} characters, and agents cut it at about {LISTING_CHARS:,}"
            if others:
                cause += f"; {others:,} of them are from other skills in {slashed(output.folder)}"
            fix = "see `skillgen list`, and exclude the skills that you do not need"
            listed = (skill_id for skill_id, skill in output.skills.items() if skill.listing_chars)
            report.warnings.append(Remark(None, None, cause, fix).about(listed))
