"""Reads one overlay into edits."""

from typing import Any

from skillgen.errors import Report, fault, nearest, suggest
from skillgen.markdown.outline import Section
from skillgen.markdown.sections import part_digest
from skillgen.model.fields import text_list
from skillgen.model.pack import Draft
from skillgen.model.skill import SKILL_FILE, SkillTemplate
from skillgen.overlays.base import NEEDS_BASE, check_has_base, has_base, lost_file_bases
from skillgen.overlays.edits import FILE, WHOLE_BODY, Edit, FileEdit, Origin, field_values
from skillgen.overlays.parse_fields import field_edits
from skillgen.overlays.parse_sections import SectionParser
from skillgen.overlays.unsettled import StaleReplacement
from skillgen.templating.render import Renderer

SECTION_KEYS = ("replace", "remove", "append", "before", "based-on")


def replaces_body(draft: Draft) -> bool:
    return draft.head.values.get("replace") in (WHOLE_BODY, [WHOLE_BODY])


def parse_overlay(
    renderer: Renderer, draft: Draft, skill: SkillTemplate, body: Section, report: Report
) -> list[Edit]:
    """`skill` and its `body` already have the edits of the packs that this overlay's pack extends.

    A whole new body gives no edit, since it cannot be combined with the edits of other overlays.
    """
    pack, fields = renderer.pack, field_values(skill)
    edits: list[Edit] = []
    sections = SectionParser(pack, draft, body, skill.name, report)
    files = renderer.resources(draft, report)
    report.errors += lost_file_bases(draft)
    for key, value, line, is_extra in renderer.entries(draft, report):
        origin = Origin(pack, draft.path, line)
        with report.collecting():
            if is_extra or key not in SECTION_KEYS:
                edits += field_edits(key, value, is_extra, origin, fields, report)
            elif key == "before":
                sections.place(value, line)
            elif key == "based-on" and value == NEEDS_BASE:
                check_has_base(draft, line)
            elif key == "based-on":
                _compare_fingerprints(value, skill, sections, origin, report)
            elif not (key == "replace" and replaces_body(draft)):
                for selector in text_list(key, value, draft.path, line):
                    with report.collecting():
                        if key == "remove" and selector.startswith(FILE):
                            edits.append(_removal(selector.removeprefix(FILE), skill, draft, origin, report))
                        else:
                            sections.claim(key, selector, line)
    edits += sections.read("" if replaces_body(draft) else renderer.body(draft, report))
    edits += (FileEdit(Origin(pack, it.stored_at or draft.path, 1), name, it) for name, it in files.items())
    return edits


def _removal(name: str, skill: SkillTemplate, draft: Draft, origin: Origin, report: Report) -> FileEdit:
    # A misspelt file stays in the skill, so that is an error. One that upstream has dropped does no harm.
    if name not in skill.resources and not has_base(draft, name):
        problems = report.errors if nearest(name, skill.resources) else report.warnings
        cause = f'no file "{name}" to remove from {skill.id}'
        problems.append(origin.problem(cause, suggest(name, skill.resources, "Its files")))
    return FileEdit(origin, name, None)


def _compare_fingerprints(
    known: Any, skill: SkillTemplate, sections: SectionParser, origin: Origin, report: Report
) -> None:
    """An earlier `adopt` kept only a fingerprint of each part that it replaced."""
    if not isinstance(known, dict):
        raise fault(
            origin.path, origin.line, '"based-on" must map sections and files to fingerprints', "remove it"
        )
    draft = sections.draft
    for selector, mark in known.items():
        name = selector.removeprefix(FILE)
        if name == selector:
            now = None if has_base(draft, SKILL_FILE) else sections.fingerprint(selector)
        else:
            is_replaced = name in skill.resources and name in draft.resources
            now = part_digest(skill.resources[name]) if is_replaced and not has_base(draft, name) else None
        if now and now != mark:
            cause = f'"{name}" of {skill.id} has changed upstream, but this overlay replaces it'
            fix = f"run `skillgen adopt {skill.id}`, which merges the two if git has the old text; "
            fix += f"otherwise `skillgen settle {skill.id}` with --edit, --mine or --upstream"
            if origin.pack.location.kind != "project":
                fix = "ask the author of the pack to bring the overlay up to date"
            report.warnings.append(
                StaleReplacement(*origin.problem(cause, fix)).about(skill.id, origin.pack, selector)
            )
