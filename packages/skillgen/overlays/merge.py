"""Merges the overlays of several packs on one skill, so that nothing wins silently."""

from collections.abc import Sequence

from skillgen.errors import Report, SkillgenError, fault
from skillgen.loader.drafts import unportable_files
from skillgen.markdown.outline import outline
from skillgen.model.credit import Credit
from skillgen.model.pack import Draft, Pack
from skillgen.model.skill import SkillTemplate
from skillgen.overlays.apply import apply_edits
from skillgen.overlays.conflicts import opposed_changes, ordered_edits, rival_problem
from skillgen.overlays.edits import Edit, is_claim
from skillgen.overlays.parse import parse_overlay, replaces_body
from skillgen.templating.render import Renderer

Overlays = Sequence[tuple[Renderer, Draft]]


def apply_overlays(
    skill: SkillTemplate, definers: Sequence[Pack], overlays: Overlays, report: Report
) -> tuple[SkillTemplate, tuple[Credit, ...]]:
    """`definers` are the packs that define the skill, identically; `overlays` are in load order."""
    # A pack that replaces the whole skill also replaces what its ancestors did to it.
    live = [it for it in overlays if not any(it[0].pack in definer.ancestors for definer in definers)]
    credits: tuple[Credit, ...] = ()
    start = 0
    for index, (renderer, draft) in enumerate(live):
        if (draft.base or replaces_body(draft)) and _stands_in_line(index, live, definers):
            below = Report()
            try:
                upstream, more = _apply_together(skill, credits, definers, live[start:index], below)
            except SkillgenError:
                continue  # The overlay may be what settles a conflict between the packs below it.
            from skillgen.overlays.on_base import apply_on_base

            report.warnings += below.warnings
            skill, credits = apply_on_base(upstream, more, renderer, draft, report)
            start = index + 1
    skill, credits = _apply_together(skill, credits, definers, live[start:], report)
    if problems := unportable_files(dict(skill.resources), skill.id):
        raise SkillgenError(*problems)
    return skill, credits


def _stands_in_line(index: int, overlays: Overlays, definers: Sequence[Pack]) -> bool:
    """Whether the overlay sees all that comes before it, and all that comes after sees it."""
    packs = [renderer.pack for renderer, _ in overlays]
    pack = packs[index]
    return (
        any(map(pack.sees, definers))
        and all(map(pack.sees, packs[:index]))
        and all(later.sees(pack) for later in packs[index:])
    )


def _apply_together(
    skill: SkillTemplate,
    earlier: tuple[Credit, ...],
    definers: Sequence[Pack],
    overlays: Overlays,
    report: Report,
) -> tuple[SkillTemplate, tuple[Credit, ...]]:
    if not overlays:
        return skill, earlier
    body = outline(skill.content, skill.path)
    own = Report()
    edits: list[Edit] = []
    for renderer, draft in overlays:
        pack = renderer.pack
        with own.collecting():
            if renderer.applies(draft):
                if replaces_body(draft):
                    cause = f"the whole body of {skill.id} cannot be replaced beside another pack's overlay"
                    raise fault(
                        draft.path, draft.head.values.line("replace"), cause, "replace single sections"
                    )
                own.warnings += draft.warnings
                inherited, _ = ordered_edits([edit for edit in edits if pack.sees(edit.origin.pack)])
                seen = apply_edits(skill, body, inherited, Report(), earlier)
                edits += parse_overlay(renderer, draft, seen.skill, seen.body, own)
    report.warnings += own.warnings

    ordered, conflicts = ordered_edits(edits)
    for conflict in (*conflicts, *opposed_changes(edits)):
        rival = conflict.rival
        own.errors.append(
            rival_problem(skill.id, conflict.edit, rival.name, rival.origin.pack, rival.origin.path)
        )
    for edit in ordered:
        # An unrelated pack has replaced the whole skill that this claim was written for.
        if is_claim(edit) and not any(map(edit.origin.pack.sees, definers)):
            own.errors.append(rival_problem(skill.id, edit, edit.name, definers[0], str(skill.path)))
    own.raise_errors()

    applying = Report()
    patched = apply_edits(skill, body, ordered, applying, earlier)
    report.warnings += applying.warnings
    applying.raise_errors()
    return patched.skill, (*earlier, *patched.credits)
