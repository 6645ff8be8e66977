"""Merges the overlays of several packs on one skill, so that nothing wins silently."""

from collections.abc import Sequence

from skillgen.errors import Report
from skillgen.loader.drafts import unportable_files
from skillgen.markdown.outline import outline
from skillgen.model.credit import Credit
from skillgen.model.pack import Draft, Pack
from skillgen.model.skill import SkillTemplate
from skillgen.overlays.apply import apply_edits
from skillgen.overlays.conflicts import conflict_problem, opposed_changes, settle
from skillgen.overlays.edits import Edit, is_claim
from skillgen.overlays.parse import parse_overlay
from skillgen.templating.render import Renderer


def apply_overlays(
    skill: SkillTemplate, definers: Sequence[Pack], overlays: Sequence[tuple[Renderer, Draft]], report: Report
) -> tuple[SkillTemplate, tuple[Credit, ...]]:
    """`definers` are the packs that define the skill, identically; `overlays` are in load order."""
    body = outline(skill.content, skill.path)
    own = Report()
    edits: list[Edit] = []
    for renderer, draft in overlays:
        pack = renderer.pack
        # A pack that replaces the whole skill also replaces what its ancestors did to it.
        if any(pack in definer.ancestors for definer in definers):
            continue
        with own.collecting():
            if renderer.applies(draft):
                own.warnings += draft.warnings
                inherited, _ = settle([edit for edit in edits if pack.sees(edit.origin.pack)])
                seen = apply_edits(skill, body, inherited, Report())
                edits += parse_overlay(renderer, draft, seen.skill, seen.body, own)
    report.warnings += own.warnings

    ordered, conflicts = settle(edits)
    for conflict in (*conflicts, *opposed_changes(edits)):
        rival = conflict.rival
        own.errors.append(
            conflict_problem(skill.id, conflict.edit, rival.name, rival.origin.pack, rival.origin.path)
        )
    for edit in ordered:
        # An unrelated pack has replaced the whole skill that this claim was written for.
        if is_claim(edit) and not any(map(edit.origin.pack.sees, definers)):
            own.errors.append(conflict_problem(skill.id, edit, edit.name, definers[0], str(skill.path)))
    own.raise_errors()

    applying = Report()
    patched = apply_edits(skill, body, ordered, applying)
    if patched.skill.resources:
        applying.errors += unportable_files(dict(patched.skill.resources), skill.id)
    report.warnings += applying.warnings
    applying.raise_errors()
    return patched.skill, patched.credits
