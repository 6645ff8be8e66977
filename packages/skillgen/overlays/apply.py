"""Applies edits to a skill."""

from collections.abc import Iterable, Mapping
from typing import Any

from attrs import evolve, frozen

from skillgen.errors import Report
from skillgen.files.tree import Tree
from skillgen.markdown.outline import Section
from skillgen.markdown.text import trimmed, with_title
from skillgen.model.credit import Credit
from skillgen.model.names import title_of
from skillgen.model.skill import SkillTemplate
from skillgen.overlays.apply_sections import BodyEditor
from skillgen.overlays.edits import Edit, FieldEdit, FieldName, FileEdit, credit_for, field_values, list_items


@frozen
class Patched:
    skill: SkillTemplate
    body: Section
    credits: tuple[Credit, ...]


def apply_edits(
    skill: SkillTemplate, body: Section, edits: Iterable[Edit], report: Report, earlier: Iterable[Credit] = ()
) -> Patched:
    """`body` is the outline of the skill's content, and is not changed. `earlier` edits are in it already."""
    fields, resources = field_values(skill), dict(skill.resources)
    editor = BodyEditor(skill, body, report, {it.name for it in earlier if it.action == "added"})
    credits = []
    for edit in edits:
        if isinstance(edit, FieldEdit):
            credits.append(_apply_to_fields(edit, fields))
        elif isinstance(edit, FileEdit):
            credits.append(_apply_to_files(edit, resources))
        else:
            editor.apply(edit)
            if edit.action == "remove" and edit.part in editor.removed:
                credits.append(credit_for(edit, "removed"))
    attributes = {name.key: value for name, value in fields.items() if name.is_attribute}
    title = attributes.get("title") or title_of(skill.id)
    patched = evolve(
        skill,
        name=title,
        content=_content(skill, editor.text(), title),
        description=attributes.get("description"),
        allowed_tools=attributes.get("allowed-tools"),
        auto_load_triggers=attributes.get("auto-load-triggers") or (),
        preloaded_by=attributes.get("preloaded-by") or (),
        required=bool(attributes.get("required")),
        fields={name.key: value for name, value in fields.items() if not name.is_attribute},
        resources=dict(sorted(resources.items())),
    )
    return Patched(patched, editor.root, (*credits, *editor.credits()))


def _apply_to_fields(edit: FieldEdit, fields: dict[FieldName, Any]) -> Credit:
    current = fields.get(edit.part)
    if edit.action == "remove":
        fields.pop(edit.part, None)
        return credit_for(edit, "removed")
    if edit.action == "replace":
        fields[edit.part] = edit.value
        return credit_for(edit, "replaced" if current else "added")
    if isinstance(edit.added, Mapping):
        entries = {**(current if isinstance(current, dict) else {}), **edit.added}
        fields[edit.part] = {key: value for key, value in entries.items() if key not in edit.removed}
    else:
        items = [*list_items(edit.name, current, edit.origin.path, edit.origin.line), *edit.added]
        fields[edit.part] = [item for item in dict.fromkeys(items) if item not in edit.removed]
    return credit_for(edit, "changed")


def _apply_to_files(edit: FileEdit, resources: Tree) -> Credit:
    old = resources.pop(edit.name, None)
    if not edit.file:
        return credit_for(edit, "removed")
    resources[edit.name] = edit.file
    return credit_for(edit, "replaced" if old else "added")


def _content(skill: SkillTemplate, text: str, title: str) -> str:
    """A ready-made skill's body holds its own title. A template's does not."""
    if not skill.ready_made:
        return trimmed(text)
    return text if title == skill.name else with_title(text, title)
