"""Reads one overlay into changes."""

from collections.abc import Collection, Mapping
from typing import Any

from skillgen.errors import Report, fault, nearest, suggest
from skillgen.markdown.outline import Section
from skillgen.model.pack import Draft
from skillgen.model.skill import ATTRIBUTES, LAYOUT_KEYS, SkillTemplate, text_list, typed_value
from skillgen.overlays.changes import (
    FILE,
    WHOLE_BODY,
    Change,
    FieldChange,
    FieldName,
    Origin,
    ResourceChange,
    field_values,
    list_items,
)
from skillgen.overlays.parse_sections import SectionParser
from skillgen.templating.render import Renderer
from skillgen.yaml.reader import is_null
from skillgen.yaml.repair import LIST_KEYS

SECTION_KEYS = ("replace", "remove", "append", "before")

_VERBS = ("add", "remove")


def replaces_body(draft: Draft) -> bool:
    return draft.head.values.get("replace") in (WHOLE_BODY, [WHOLE_BODY])


def parse_overlay(
    renderer: Renderer, draft: Draft, skill: SkillTemplate, body: Section, report: Report
) -> list[Change]:
    """`skill` and its `body` already have the changes of the packs that this overlay's pack extends.

    A whole new body gives no change, since it cannot be combined with the changes of other overlays.
    """
    pack, fields = renderer.pack, field_values(skill)
    changes: list[Change] = []
    sections = SectionParser(pack, draft, body, skill.name, report)
    files = renderer.resources(draft, report)
    for key, value, line, is_extra in renderer.entries(draft, report):
        origin = Origin(pack, draft.path, line)
        with report.collecting():
            if is_extra or key not in SECTION_KEYS:
                changes += _field_changes(key, value, is_extra, origin, fields, report)
            elif key == "before":
                sections.place(value, line)
            elif not (key == "replace" and replaces_body(draft)):
                for selector in text_list(key, value, draft.path, line):
                    with report.collecting():
                        if key == "remove" and selector.startswith(FILE):
                            name = selector.removeprefix(FILE)
                            _check_present([name], skill.resources, "the files", origin, report)
                            changes.append(ResourceChange(origin, name, None))
                        else:
                            sections.claim(key, selector, line)
    changes += sections.read("" if replaces_body(draft) else renderer.body(draft, report))
    changes += (
        ResourceChange(Origin(pack, it.stored_at or draft.path, 1), name, it) for name, it in files.items()
    )
    return changes


def _field_changes(
    key: str, value: Any, is_extra: bool, origin: Origin, fields: Mapping[FieldName, Any], report: Report
) -> list[FieldChange]:
    """`is_extra` says that the entry stood under `extra`. `fields` are as the overlay's pack sees them."""
    name = FieldName(key, is_attribute=key in ATTRIBUTES and not is_extra)
    if is_extra and key in _VERBS and name not in fields:
        return _extra_changes(key, value, origin, fields, report)
    if is_null(value):
        return [FieldChange(origin, "remove", name)]
    is_list = key in LIST_KEYS or isinstance(fields.get(name), list)
    if isinstance(value, dict) and (is_list or (value and value.keys() <= {*_VERBS})):
        is_new_list = is_extra and fields.get(name) is None and isinstance(value.get("add"), list)
        return [_adjustment(name, value, is_list or is_new_list, origin, fields.get(name), report)]
    typed = value if is_extra else typed_value(key, value, origin.path, origin.line)
    return [FieldChange(origin, "replace", name, typed)]


def _extra_changes(
    verb: str, value: Any, origin: Origin, fields: Mapping[FieldName, Any], report: Report
) -> list[FieldChange]:
    """`extra: {add: {key: value}, remove: [key]}` changes the fields as it would any other mapping."""
    place = origin.path, origin.line
    if verb == "add" and not isinstance(value, dict):
        raise fault(*place, '"add" under "extra" must be a mapping', "write extra: {add: {key: value}}")
    keys = value if verb == "add" else list_items(verb, value, *place)
    if key := next((key for key in keys if key in LAYOUT_KEYS), None):
        raise fault(*place, f'"{key}" cannot stand under "extra"', "give it at the top level")
    if verb == "add":
        return [FieldChange(origin, "replace", FieldName(key), value[key]) for key in keys]
    _check_present(keys, [name.key for name in fields if not name.is_attribute], "extra", origin, report)
    return [FieldChange(origin, "remove", FieldName(key)) for key in keys]


def _adjustment(
    name: FieldName, verbs: dict[str, Any], is_list: bool, origin: Origin, current: Any, report: Report
) -> FieldChange:
    key, place = name.key, (origin.path, origin.line)
    if unknown := [verb for verb in verbs if verb not in _VERBS]:
        raise fault(*place, f'unknown key "{unknown[0]}"', suggest(unknown[0], _VERBS))
    added = verbs.get("add", {})
    if is_list:
        added, present = list_items(key, verbs.get("add"), *place), list_items(key, current, *place)
    elif isinstance(added, dict) and (current is None or isinstance(current, dict)):
        added, present = dict(added), tuple(current or ())
    else:
        fix = "give the whole new value; to extend a mapping, write add: {key: value}"
        raise fault(*place, f'"{key}" is not a list that can be added to or removed from', fix)
    removed = list_items(key, verbs.get("remove"), *place)
    _check_present(removed, present, key, origin, report)
    return FieldChange(origin, "adjust", name, added=added, removed=removed)


def _check_present(
    removed: Collection[str], present: Collection[str], key: str, origin: Origin, report: Report
) -> None:
    for item in removed:
        if item not in present:
            # A misspelt item stays in the skill, which may leave a tool granted, so that is an error.
            # An item that upstream has dropped does no harm.
            problems = report.errors if nearest(item, present) else report.warnings
            cause = f'no "{item}" to remove from {key}'
            problems.append(origin.problem(cause, suggest(item, present, "It has")))
