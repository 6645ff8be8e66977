"""Combines the overlays of several packs on one skill, so that nothing wins silently."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from attrs import frozen

from skillgen.errors import Problem, Report, SkillgenError, fault, slashed
from skillgen.files.tree import same_file
from skillgen.markdown.outline import label, outline
from skillgen.merge.layout import body_start
from skillgen.merge.line_diff import Lines, lines_of
from skillgen.model.pack import Draft, Pack
from skillgen.model.skill import Credit, SkillTemplate
from skillgen.overlays.apply import Patched, apply_to_skill
from skillgen.overlays.changes import (
    Address,
    Change,
    FieldChange,
    FieldName,
    ResourceChange,
    SectionChange,
    is_claim,
)
from skillgen.overlays.page import page_of, with_page
from skillgen.overlays.parse import parse_overlay, replaces_body
from skillgen.templating.render import Renderer

Overlays = Sequence[tuple[Renderer, Draft]]


def live_overlays(overlays: Overlays, definers: Sequence[Pack]) -> Overlays:
    """A pack that replaces the whole skill also replaces what its ancestors did to it."""
    return [it for it in overlays if not any(it[0].pack in definer.ancestors for definer in definers)]


def apply_overlays(
    skill: SkillTemplate,
    definers: Sequence[Pack],
    live: Overlays,
    report: Report,
    credits: tuple[Credit, ...],
) -> tuple[SkillTemplate, tuple[Credit, ...]]:
    """`definers` define the skill, identically. `live` is in load order; `credits` are for what it has."""
    start = 0
    for index, (renderer, draft) in enumerate(live):
        if replaces_body(draft) and stands_in_line(index, live, definers):
            below = Report()
            try:
                upstream, more = _apply_together(skill, credits, definers, live[start:index], below)
            except SkillgenError:
                continue  # The overlay may be what settles a conflict between the packs below it.
            report.warnings += below.warnings
            skill, credits = _with_new_body(upstream, renderer, draft, report, more)
            start = index + 1
    return _apply_together(skill, credits, definers, live[start:], report)


def apply_alone(
    skill: SkillTemplate, renderer: Renderer, draft: Draft, report: Report, earlier: tuple[Credit, ...]
) -> tuple[Patched, Lines]:
    """The skill with this overlay's changes, and its page, which alone has a whole new body."""
    own, body = Report(), outline(skill.content, skill.path)
    changes = parse_overlay(renderer, draft, skill, body, own)
    own.raise_errors()
    patched = apply_to_skill(skill, body, changes, own, earlier)
    page = page_of(patched.skill, draft.head)
    if replaces_body(draft):
        page[body_start(page) :] = lines_of(renderer.body(draft, own))
    own.raise_errors()
    report.warnings += own.warnings
    return patched, page


def _with_new_body(
    skill: SkillTemplate, renderer: Renderer, draft: Draft, report: Report, earlier: tuple[Credit, ...]
) -> tuple[SkillTemplate, tuple[Credit, ...]]:
    if not renderer.applies(draft):
        return skill, earlier
    report.warnings += draft.warnings
    patched, page = apply_alone(skill, renderer, draft, report, earlier)
    skill = with_page(patched.skill, page, draft.path)
    pack, sections = renderer.pack.name, ["", *map(label, outline(skill.content, draft.path).walk())]
    replaced = [Credit("section", name, "replaced", pack, draft.path) for name in sections]
    if skill.name != patched.skill.name:
        replaced.append(Credit("field", "title", "replaced", pack, draft.path))
    return skill, (*earlier, *patched.credits, *replaced)


def stands_in_line(index: int, overlays: Overlays, definers: Sequence[Pack]) -> bool:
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
    changes: list[Change] = []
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
                inherited, _ = ordered_changes(
                    [change for change in changes if pack.sees(change.origin.pack)]
                )
                seen = apply_to_skill(skill, body, inherited, Report(), earlier)
                changes += parse_overlay(renderer, draft, seen.skill, seen.body, own)
    report.warnings += own.warnings

    ordered, conflicts = ordered_changes(changes)
    for conflict in (*conflicts, *opposed_adjustments(changes)):
        rival = conflict.rival
        own.errors.append(
            rival_problem(skill.id, conflict.change, rival.name, rival.origin.pack, rival.origin.path)
        )
    for change in ordered:
        # An unrelated pack has replaced the whole skill that this claim was written for.
        if is_claim(change) and not any(map(change.origin.pack.sees, definers)):
            own.errors.append(rival_problem(skill.id, change, change.name, definers[0], str(skill.path)))
    own.raise_errors()

    applying = Report()
    patched = apply_to_skill(skill, body, ordered, applying, earlier)
    report.warnings += applying.warnings
    applying.raise_errors()
    return patched.skill, (*earlier, *patched.credits)


@frozen
class Rivalry:
    change: Change
    rival: Change
    """Its part is the same as the change's, or a section around it. Replacing that part settles it."""


class _Claims:
    """The changes that replace or remove a part, by that part."""

    def __init__(self, changes: Sequence[Change]) -> None:
        self.by_part: dict[FieldName | Address | str, list[Change]] = {}
        for change in filter(is_claim, changes):
            self.by_part.setdefault(change.part, []).append(change)

    def covering(self, change: Change) -> list[Change]:
        """The claims on the change's part, or on a section around it."""
        if not isinstance(change, SectionChange):
            return self.by_part.get(change.part, [])
        # Replacing a section's intro also replaces what was appended to it.
        address = change.part.intro if change.action == "append" else change.part
        return [claim for part in address.lineage() for claim in self.by_part.get(part, ())]


def ordered_changes(changes: Sequence[Change]) -> tuple[list[Change], list[Rivalry]]:
    """The changes in the order to apply them, and the conflicts between claims, which are left out."""
    live = _not_overridden(changes)
    claims, position = _Claims(live), {change: index for index, change in enumerate(live)}
    conflicts: list[Rivalry] = []
    left_out: set[Change] = set()
    turn = {change: (index, False) for change, index in position.items()}
    for change in live:
        for rival in claims.covering(change):
            if _are_related(change, rival):
                continue
            is_later = position[rival] > position[change]
            if not is_claim(change):
                # An append or an adjustment waits for an unrelated pack's claim, and so survives it.
                turn[change] = max(turn[change], (position[rival], True))
            elif not _agree(change, rival):
                left_out |= {change, rival}
                # Two claims on one part each find the other. Report them once.
                if rival.part != change.part or not is_later:
                    conflicts.append(Rivalry(change, rival))
            elif not is_later:
                left_out.add(change)
    return sorted((change for change in live if change not in left_out), key=turn.__getitem__), conflicts


def opposed_adjustments(changes: Sequence[Change]) -> Iterator[Rivalry]:
    """Unrelated changes to one field that undo each other, unless a pack that extends both decides."""
    fields = [change for change in changes if isinstance(change, FieldChange)]
    for one, other in combinations([change for change in fields if change.action == "adjust"], 2):
        if one.part == other.part and not _are_related(one, other) and (items := _disputed(one, other)):
            both = {one.origin.pack, other.origin.pack}
            above = [it for it in fields if it.part == one.part and both <= {*it.origin.pack.ancestors}]
            if not any(is_claim(change) or items <= {*change.added, *change.removed} for change in above):
                yield Rivalry(other, one)


def rival_problem(skill_id: str, change: Change, part_name: str, rival: Pack, rival_path: str) -> Problem:
    pack, verb = change.origin.pack, "replace" if is_claim(change) else "change"
    return change.origin.problem(
        f'packs "{rival.name}" ({slashed(rival_path)}) and "{pack.name}" '
        f'both {verb} the {change.kind} "{part_name}" of {skill_id}, differently',
        f"replace it yourself in .skillgen/overlays/{skill_id}.md, "
        f"or exclude {rival.name}/{skill_id} or {pack.name}/{skill_id}",
    )


def _not_overridden(changes: Sequence[Change]) -> list[Change]:
    """A pack's claim overrides the claims of the packs that it extends, on that part and inside it."""
    claims = _Claims(changes)

    def is_overridden(change: Change) -> bool:
        return any(change.origin.pack in claim.origin.pack.ancestors for claim in claims.covering(change))

    return [change for change in changes if not (is_claim(change) and is_overridden(change))]


def _are_related(one: Change, other: Change) -> bool:
    return one.origin.pack.sees(other.origin.pack) or other.origin.pack.sees(one.origin.pack)


def _agree(one: Change, other: Change) -> bool:
    if one.action == other.action == "remove":
        return True
    if (one.part, one.action) != (other.part, other.action):
        return False
    if isinstance(one, ResourceChange) and isinstance(other, ResourceChange) and one.file and other.file:
        return same_file(one.file, other.file)
    if isinstance(one, SectionChange) and isinstance(other, SectionChange):
        return _below_heading(one) == _below_heading(other)
    return isinstance(one, FieldChange) and isinstance(other, FieldChange) and one.value == other.value


def _below_heading(change: SectionChange) -> str:
    return str(change.section).removeprefix(change.section.heading).strip()


def _disputed(one: FieldChange, other: FieldChange) -> set[str]:
    """The items that one change adds and the other removes, and the keys that both add differently."""
    items = {*one.added} & {*other.removed} | {*other.added} & {*one.removed}
    if isinstance(one.added, dict) and isinstance(other.added, dict):
        items |= {key for key, value in one.added.items() if other.added.get(key, value) != value}
    return items
