"""`clean`: takes generated files away again."""

import os
from typing import Unpack

from skillgen.commands.result import Result, result_of
from skillgen.errors import Report, SkillgenError, nearest, suggest
from skillgen.files.folder_lock import locked
from skillgen.manifest.records import generated_ids
from skillgen.model.output import Output
from skillgen.model.pack import Pack
from skillgen.request import Options, Request, make_request
from skillgen.run import load, owner_of, to_sweep
from skillgen.writer.apply import carry_out
from skillgen.writer.plan import Plan, make_plan


def clean(*, dry_run: bool = False, **options: Unpack[Options]) -> Result:
    """Removes every generated file that is unedited. `packs` and `skills` narrow it, and `exclude` spares."""
    report = Report()
    request = make_request(options, report, needs_packs=False)
    report.raise_errors()
    try:
        packs = _packs(request) if request.names_packs or request.abandoned else []
    except SkillgenError:
        if request.names_packs:
            raise
        for folder in request.abandoned:
            report.warn(
                folder, None, "kept: it may be a source of a pack that does not load", "name it with --out"
            )
        packs, request = [], request._replace(abandoned={})
    folders = request.folders | {output.folder: output.target for output in to_sweep(request, packs)}
    folders = {folder: target for folder, target in folders.items() if os.path.isdir(folder)}
    with locked(folders, writing=not dry_run):
        only = _chosen(request, {key for folder in folders for key in generated_ids(folder)})
        outputs = [
            Output(
                folder, target, {}, [owner_of(pack, folder) for pack in packs], not request.names_packs, only
            )
            for folder, target in folders.items()
        ]
        plans = [_sparing_edits(make_plan(output), report) for output in outputs]
        if not dry_run:
            carry_out(plans, None)
    return result_of(outputs, plans, report)


def _packs(request: Request) -> list[Pack]:
    """Only which packs they are matters, so a fault in a skill or a setting does not stop a clean."""
    loaded = load(request._replace(skills=[], exclude=[], settings=[]), Report())
    loaded.sources.discard()
    return loaded.packs


def _chosen(request: Request, generated: set[str]) -> set[str]:
    """By the caller's flags alone: what `skillgen.yaml` leaves out of an emit is not to be kept."""
    report = Report()
    wanted, spared = (
        {named.name.rpartition("/")[2] for named in names if not named.path}
        for names in (request.skills, request.exclude)
    )
    for name in sorted((wanted | spared) - generated):
        # One that is simply gone already is no mistake.
        if nearest(name, generated):
            report.error(
                None, None, f'no generated skill "{name}"', suggest(name, sorted(generated), "Skills")
            )
    report.raise_errors()
    return (wanted or generated) - spared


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
