"""Merges the overlays of several packs on one skill, so that nothing wins silently."""

from collections.abc import Iterator, Sequence

from skillgen.errors import Problem, Report, SkillgenError
from skillgen.loader.drafts import unportable_files
from skillgen.model.credit import Credit
from skillgen.model.pack import Draft, Pack
from skillgen.model.skill import SkillTemplate
from skillgen.model.tree import File, same_tree
from skillgen.resolver.edits import Edit, OverlayReader, Part
from skillgen.resolver.patched import Patched
from skillgen.resolver.render import Renderer
from skillgen.text.markdown import Section, outline


def apply_overlays(
    skill: SkillTemplate, definers: Sequence[Pack], overlays: Sequence[tuple[Renderer, Draft]], report: Report
) -> tuple[SkillTemplate, tuple[Credit, ...]]:
    """`definers` are the packs that define the skill, identically; `overlays` are in load order."""
    body = outline(skill.content)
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
                seen = Patched(skill, body, _merged([edit for edit in edits if pack.sees(edit.pack)])[0])
                edits += OverlayReader(renderer, draft, seen.root, seen.fields, own).read()
    report.warnings += own.warnings
    ordered, conflicts = _merged(edits)
    own.errors += (_conflict(skill, edit, rival.pack, rival.path) for rival, edit in conflicts)
    for edit in ordered:
        if edit.is_claim and not any(map(edit.pack.sees, definers)):
            own.errors.append(_conflict(skill, edit, definers[0], str(skill.path)))
    own.raise_errors()
    patched, credits = Patched(skill, body, ordered).result()
    if clashes := unportable_files(dict(patched.resources), skill.id) if patched.resources else []:
        raise SkillgenError(*clashes)
    return patched, credits


def _merged(edits: list[Edit]) -> tuple[list[Edit], list[tuple[Edit, Edit]]]:
    """The edits in the order to apply them, and the pairs that conflict, which are left out."""
    claims = _by_part(edits)
    live = [
        e for e in edits if not (e.is_claim and any(e.pack in c.pack.ancestors for c in _covering(e, claims)))
    ]
    claims = _by_part(live)
    conflicts, dropped = [], set()
    after: dict[int, list[Edit]] = {}
    place = {id(edit): index for index, edit in enumerate(live)}
    for edit in live:
        rivals = [
            c for c in _covering(edit, claims) if not (c.pack.sees(edit.pack) or edit.pack.sees(c.pack))
        ]
        later = [rival for rival in rivals if place[id(rival)] > place[id(edit)]]
        if not edit.is_claim:
            # An append outlives an unrelated pack's replacement, whichever pack was listed first.
            if later:
                after.setdefault(max(place[id(rival)] for rival in later), []).append(edit)
                dropped.add(id(edit))
            continue
        for rival in rivals:
            if not _agree(edit, rival):
                dropped |= {id(edit), id(rival)}
                if rival.part != edit.part or rival not in later:
                    conflicts.append((rival, edit))
            elif rival not in later:
                dropped.add(id(edit))
    ordered = []
    for index, edit in enumerate(live):
        ordered += [edit] * (id(edit) not in dropped) + after.get(index, [])
    return ordered, conflicts


def _by_part(edits: list[Edit]) -> dict[Part, list[Edit]]:
    claims: dict[Part, list[Edit]] = {}
    for edit in edits:
        if edit.is_claim:
            claims.setdefault(edit.part, []).append(edit)
    return claims


def _covering(edit: Edit, claims: dict[Part, list[Edit]]) -> Iterator[Edit]:
    """The claims on the edit's part, or on a section around it."""
    for length in range(2, len(edit.part) + 1):
        yield from claims.get(edit.part[:length], ())


def _agree(one: Edit, other: Edit) -> bool:
    if one.action == other.action == "remove":
        return True
    if (one.part, one.action) != (other.part, other.action):
        return False
    if isinstance(one.value, File):
        return same_tree({"": one.value}, {"": other.value})
    if isinstance(one.value, Section):
        return (
            str(one.value).removeprefix(one.value.heading).strip()
            == str(other.value).removeprefix(other.value.heading).strip()
        )
    return bool(one.value == other.value)


def _conflict(skill: SkillTemplate, edit: Edit, rival: Pack, rival_path: str) -> Problem:
    cause = (
        f'packs "{rival.name}" ({rival_path}) and "{edit.pack.name}" '
        f'both replace the {edit.part[0]} "{edit.name}" of {skill.id}, differently'
    )
    fix = (
        f"replace it yourself in .skillgen/overlays/{skill.id}.md, "
        f"or exclude {rival.name}/{skill.id} or {edit.pack.name}/{skill.id}"
    )
    return Problem(edit.path, edit.line, cause, fix)
