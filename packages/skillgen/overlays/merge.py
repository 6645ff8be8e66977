"""Merges the overlays of several packs on one skill, so that nothing wins silently."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from attrs import evolve

from skillgen.errors import Problem, Report, SkillgenError, fault
from skillgen.files.tree import File, same_tree
from skillgen.loader.drafts import unportable_files
from skillgen.markdown.outline import Section, outline
from skillgen.model.credit import Credit
from skillgen.model.fields import ATTRIBUTES, text_list
from skillgen.model.pack import Draft, Pack
from skillgen.model.skill import SkillTemplate
from skillgen.overlays.apply import Patched
from skillgen.overlays.edits import FILE, INTRO, Edit, Part
from skillgen.overlays.field_edits import disputed, field_edit
from skillgen.overlays.section_edits import SectionEdits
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
                seen = Patched(skill, body, _merged([edit for edit in edits if pack.sees(edit.pack)])[0])
                edits += _read(renderer, draft, seen, own)
    report.warnings += own.warnings
    ordered, conflicts = _merged(edits)
    for rival, edit in (*conflicts, *_disputes(edits)):
        # The rival's part is the outer one, which is what must be replaced to settle it.
        own.errors.append(_conflict(skill, evolve(edit, name=rival.name), rival.pack, rival.path))
    for edit in ordered:
        if edit.is_claim and not any(map(edit.pack.sees, definers)):
            own.errors.append(_conflict(skill, edit, definers[0], str(skill.path)))
    own.raise_errors()
    merged = Patched(skill, body, ordered)
    for edit in merged.lost:
        cause = f'"{edit.name}" of {skill.id} is gone, as a section around it is replaced or removed'
        own.error(edit.path, edit.line, cause, "replace that outer section")
    own.raise_errors()
    patched, credits = merged.result()
    if clashes := unportable_files(dict(patched.resources), skill.id) if patched.resources else []:
        raise SkillgenError(*clashes)
    return patched, credits


def _read(renderer: Renderer, draft: Draft, seen: Patched, report: Report) -> list[Edit]:
    """`seen` is the skill with the overlays of this pack's ancestors applied."""
    pack, edits = renderer.pack, []
    sections = SectionEdits(pack, draft, seen.root, seen.fields.get("title", ""), report)
    files = renderer.resources(draft, report)
    for key, value, line, is_extra in renderer.entries(draft, report):
        with report.collecting():
            if is_extra or key not in ("replace", "remove", "before", "based-on"):
                name = key if key in ATTRIBUTES and not is_extra else f"extra.{key}"
                written = Edit("replace", ("field", name), key, value, pack, draft.path, line)
                edits.append(field_edit(written, seen.fields.get(name), is_extra, report))
            elif key == "before":
                sections.place(value, line)
            elif key != "based-on":
                for selector in text_list(key, value, draft.path, line):
                    with report.collecting():
                        sections.claim(key, selector, line)
            elif isinstance(value, dict):
                hidden = {FILE + name: file for name, file in seen.resources.items() if name in files}
                for name, known in value.items():
                    sections.warn_if_changed_upstream(name, hidden.get(name), known, line)
            else:
                cause = '"based-on" must map sections and files to fingerprints'
                raise fault(draft.path, line, cause, "remove it")
    edits += sections.read(renderer.body(draft, report))
    for name, file in files.items():
        path = file.stored_at or draft.path
        edits.append(Edit("replace", ("file", name), name, file, pack, path, 1))
    return edits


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


def _disputes(edits: list[Edit]) -> Iterator[tuple[Edit, Edit]]:
    """Unrelated changes to one list that undo each other, unless a pack above both has had its say."""
    for one, other in combinations([edit for edit in edits if edit.action == "change"], 2):
        if one.part == other.part and not other.pack.sees(one.pack) and (items := disputed(one, other)):
            above = [e for e in edits if e.part == one.part and {one.pack, other.pack} <= {*e.pack.ancestors}]
            if not any(edit.is_claim or items <= {*edit.value[0], *edit.value[1]} for edit in above):
                yield one, other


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
    if edit.action == "append":
        yield from claims.get((*edit.part, INTRO), ())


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
    verb = "replace" if edit.is_claim else "change"
    cause = (
        f'packs "{rival.name}" ({rival_path}) and "{edit.pack.name}" '
        f'both {verb} the {edit.part[0]} "{edit.name}" of {skill.id}, differently'
    )
    fix = (
        f"replace it yourself in .skillgen/overlays/{skill.id}.md, "
        f"or exclude {rival.name}/{skill.id} or {edit.pack.name}/{skill.id}"
    )
    return Problem(edit.path, edit.line, cause, fix)
