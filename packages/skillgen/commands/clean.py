"""`clean`: takes generated files away again."""

import os
from collections.abc import Collection, Sequence
from typing import Unpack

from skillgen.deliver import Result, file_changes, folder_results, index_refusals
from skillgen.errors import Report, SkillgenError, nearest, suggest
from skillgen.load import Inputs, load
from skillgen.manifest import NOTICES, generated_ids, read_manifest
from skillgen.model.output import Output
from skillgen.model.pack import Pack
from skillgen.project.folders import plan_places
from skillgen.project.index_files import plan_removal
from skillgen.request import Options, Request, make_request
from skillgen.resolver.selection import DraftFinder
from skillgen.run import Run, open_run, owner_of
from skillgen.writer.apply import carry_out
from skillgen.writer.generated import plan_skills
from skillgen.writer.plan import Plan


def clean(*, dry_run: bool = False, **options: Unpack[Options]) -> Result:
    """Removes every generated file that is unedited. `packs` and `skills` narrow it, and `exclude` spares."""
    with open_run(make_request(options), "compare" if dry_run else "write") as run:
        run.report.raise_errors()
        packs = _packs(run)
        folders = run.folders | ({} if packs is None else run.to_sweep(packs))
        folders = {folder: target for folder, target in folders.items() if _has_entries(folder)}
        only, is_whole = _chosen(run.request, packs or (), folders), not run.request.packs
        outputs = [
            Output(folder, target, {}, [owner_of(pack, folder) for pack in packs or ()], is_whole, only)
            for folder, target in folders.items()
        ]
        plans = [_sparing_edits(plan_skills(output), run.report) for output in outputs]
        is_everything = is_whole and not (
            run.request.skills or run.request.exclude or run.request.chooses_folders
        )
        index = plan_removal(run.project) if is_everything else []
        refused = index_refusals(index)
        keeps_files = packs is None or any(plan.after for plan in plans) or refused
        places = [plan_places(run.project, set())] if is_everything and not keeps_files else []
        run.report.warnings += (it._replace(cause=f"kept: {it.cause}", fix="") for it in refused)
        index = [plan for plan in index if not any(change.conflict for change in plan.changes)]
        if not dry_run:
            carry_out([*plans, *index, *places])
        results = folder_results(outputs, plans, run.report)
    return Result(results, run.warnings, index=file_changes(index))


def _has_entries(folder: str) -> bool:
    return os.path.isdir(folder) and bool(os.listdir(folder))


def _packs(run: Run) -> Sequence[Pack] | None:
    """The packs, if they matter; None if they do not load. A fault in a skill or a setting is ignored."""
    named_packs = run.request.packs
    if not (named_packs or run.abandoned or any("/" in name for name in run.request.exclude)):
        return ()
    try:
        if named_packs or run.project.names_its_packs:
            return load(run.inputs, run.sources, Report()).packs
        own = run.project.own_pack if run.project.has_own_pack else None
        return load(Inputs((), list(run.folders.values()), own_pack=own), run.sources, Report()).packs
    except SkillgenError:
        if named_packs:
            raise
    for folder in run.abandoned:
        run.report.warn(
            folder, None, "kept: it may be a source of a pack that does not load", "name it with --out"
        )
    return None


def _chosen(request: Request, packs: Sequence[Pack], folders: Collection[str]) -> set[str]:
    """By the caller's flags alone: a skill that `skillgen.yaml` excludes is cleaned like any other."""
    generated = {skill_id for folder in folders for skill_id in generated_ids(folder)}
    report, finder = Report(), DraftFinder(packs)
    manifests = map(read_manifest, folders if request.skills or request.exclude else ())
    by_pack = {f"{record.pack}/{key}": key for it in manifests for key, record in it.items()}

    def ids_meant_by(name: str) -> set[str]:
        if name in generated or name in by_pack:
            return {by_pack.get(name, name)}
        if ids := {draft.id for draft in finder.find(name)}:
            return ids
        # An unknown id may have been cleaned already, so it is an error only if it looks like a typo.
        # An unknown PACK/ID is always one, since we cannot tell which skills it was meant to cover.
        if "/" in name:
            fix = f"give its id, or name its pack with --pack. {suggest(name, sorted(by_pack), 'Skills')}"
            report.error(None, None, f'no generated skill "{name}"', fix)
        elif nearest(name, generated):
            report.error(
                None, None, f'no generated skill "{name}"', suggest(name, sorted(generated), "Skills")
            )
        return {name}

    wanted, spared = (set().union(*map(ids_meant_by, names)) for names in (request.skills, request.exclude))
    report.raise_errors()
    return (wanted or generated) - spared


def _sparing_edits(plan: Plan, report: Report) -> Plan:
    """Edited files stay, and stay in the manifest, so that `adopt` can still take them up."""
    after, bundled = dict(plan.after), dict(plan.records.bundled)
    for change in plan.changes:
        if change.conflict:
            skill_id, _, name = change.path.partition("/")
            if skill_id == NOTICES and plan.ownership:
                bundled[change.path] = plan.ownership.records.bundled[change.path]
            else:
                record, kept = plan.before[skill_id], after[skill_id].files if skill_id in after else {}
                after[skill_id] = record._replace(files={**kept, name: record.files[name]})
            why = "it was edited by hand" if change.conflict == "edited" else "it holds a git conflict"
            fix = "delete it yourself if it is not needed"
            report.warn(f"{plan.folder}/{change.path}", None, f"kept: {why}", fix)
    changes = [change for change in plan.changes if not change.conflict]
    return plan._replace(changes=changes, records=plan.records._replace(skills=after, bundled=bundled))
