"""Reads one overlay into edits."""

from skillgen.errors import Report, fault
from skillgen.markdown.outline import Section
from skillgen.model.fields import text_list
from skillgen.model.pack import Draft
from skillgen.model.skill import SkillTemplate
from skillgen.overlays.edits import FILE, Edit, FileEdit, Origin, field_values
from skillgen.overlays.parse_fields import field_edits
from skillgen.overlays.parse_sections import SectionParser
from skillgen.templating.render import Renderer

_SECTION_KEYS = ("replace", "remove", "append", "before", "based-on")


def parse_overlay(
    renderer: Renderer, draft: Draft, skill: SkillTemplate, body: Section, report: Report
) -> list[Edit]:
    """`skill` and its `body` already have the edits of the packs that this overlay's pack extends."""
    pack, fields = renderer.pack, field_values(skill)
    edits: list[Edit] = []
    sections = SectionParser(pack, draft, body, skill.name, report)
    files = renderer.resources(draft, report)
    for key, value, line, is_extra in renderer.entries(draft, report):
        with report.collecting():
            if is_extra or key not in _SECTION_KEYS:
                edits += field_edits(key, value, is_extra, Origin(pack, draft.path, line), fields, report)
            elif key == "before":
                sections.place(value, line)
            elif key != "based-on":
                for selector in text_list(key, value, draft.path, line):
                    with report.collecting():
                        sections.claim(key, selector, line)
            elif isinstance(value, dict):
                replaced = {FILE + name: file for name, file in skill.resources.items() if name in files}
                for name, known in value.items():
                    sections.warn_if_changed_upstream(name, replaced.get(name), known, line)
            else:
                cause = '"based-on" must map sections and files to fingerprints'
                raise fault(draft.path, line, cause, "remove it")
    edits += sections.read(renderer.body(draft, report))
    edits += (FileEdit(Origin(pack, it.stored_at or draft.path, 1), name, it) for name, it in files.items())
    return edits
