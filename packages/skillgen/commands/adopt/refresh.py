"""Brings the output folders up to date with the packs, once those have the edits."""

import os
from collections.abc import Mapping, Sequence

from attrs import evolve

from skillgen.commands.adopt.decide import Decided
from skillgen.commands.adopt.verify import files_for
from skillgen.deliver import conflicts_in
from skillgen.errors import fault
from skillgen.files.tree import same_tree
from skillgen.model.output import Output
from skillgen.overlays.unsettled import Unsettled
from skillgen.resolver.resolve import Loaded
from skillgen.run import Run
from skillgen.writer.generated import plan_skills, sparing
from skillgen.writer.plan import Plan


def rebuilt(run: Run, loaded: Loaded, outputs: list[Output], decided: Mapping[str, Decided]) -> list[Output]:
    """`outputs`, with the decided skills rendered again from the files that were just saved."""
    if not decided:
        return outputs
    # What was said of the old overlays may no longer be true.
    old_paths = {it.path for pack in loaded.packs for it in pack.overlays if it.id in decided}
    run.report.warnings = [it for it in run.report.warnings if it.path not in old_paths]
    run.project = evolve(run.project, has_own_pack=os.path.isdir(run.project.own_pack.folder))
    again, ignored = run.load(), loaded.selection.ignored_overlays
    selection = evolve(again.selection, only=frozenset(decided), ignored_overlays=ignored)
    fresh = run.build(evolve(again, selection=selection))
    for output in fresh:
        _check_as_proved(output, decided)
    return [
        evolve(old, skills=dict(sorted((old.skills | new.skills).items())), owners=new.owners)
        for old, new in zip(outputs, fresh, strict=True)
    ]


def plan_refresh(
    run: Run,
    outputs: Sequence[Output],
    earlier: Sequence[Plan],
    decided: Mapping[str, Decided],
    orphans: Sequence[str],
    only_decided: bool,
) -> list[Plan]:
    """`earlier` are the plans from before the edits were saved. A skill that still has edits is spared."""
    plans = [plan_skills(output) for output in outputs]
    spared = _still_edited(plans, earlier, decided)
    for skill_id in sorted(spared):
        fix = f"run `{run.project.command('adopt')} {skill_id}`"
        run.report.warn(None, None, f'"{skill_id}" still has edits', fix)
    # Their generated files are all that is left of upstream's text.
    spared |= {*orphans} - decided.keys()
    if only_decided:
        spared |= {skill_id for plan in plans for skill_id in (*plan.before, *plan.after)} - decided.keys()
    held = {it.skill_id for it in conflicts_in(outputs) if isinstance(it, Unsettled)}
    return [sparing(plan, spared | (held & plan.before.keys())) for plan in plans]


def _check_as_proved(output: Output, decided: Mapping[str, Decided]) -> None:
    for skill_id, it in decided.items():
        if output.owners and output.target in it.choice.skills:
            emitted, skill = output.skills.get(skill_id), it.choice.skills[output.target]
            if not same_tree(emitted.files if emitted else {}, files_for(skill, output.target)):
                cause = "the pack does not give the edit that was just saved in it, so this is untouched"
                raise fault(f"{output.folder}/{skill_id}", None, cause, "run adopt again")


def _adopted_files(decided: Mapping[str, Decided]) -> dict[str, str]:
    """The digest of each, by its path."""
    copies = (copy for it in decided.values() for copy in it.copies)
    return {copy.path(name): digest for copy in copies for name, digest in copy.changed.items()}


def _still_edited(plans: Sequence[Plan], earlier: Sequence[Plan], decided: Mapping[str, Decided]) -> set[str]:
    """The skills with edits that were not adopted, such as one that was saved again a moment ago."""
    # A file that equalled the earlier render has no edit, even if no manifest says so.
    seen: dict[str, str | None] = {
        f"{plan.folder}/{skill_id}/{name}": record.sha256
        for plan in earlier
        for skill_id in decided.keys() & plan.after.keys()
        for name, record in plan.after[skill_id].files.items()
    }
    # Nor has one that `emit` would have overwritten, such as git's conflict between generated texts.
    seen |= {
        f"{plan.folder}/{it.path}": it.seen for plan in earlier for it in plan.changes if not it.conflict
    }
    seen |= _adopted_files(decided)
    return {
        change.skill_id
        for plan in plans
        for change in plan.changes
        if change.conflict and not (change.old and seen.get(f"{plan.folder}/{change.path}") == change.seen)
    }
