"""Reads one frontmatter entry of an overlay into an edit."""

from typing import Any

from skillgen.errors import Report, fault, nearest, suggest
from skillgen.model.fields import typed_value
from skillgen.resolver.edits import Edit, list_items
from skillgen.text.yaml_reader import is_null

_LIST_KEYS = ("allowed-tools", "auto-load-triggers", "preloaded-by", "disallowed-tools", "paths", "arguments")
_VERBS = ("add", "remove")


def field_edit(written: Edit, current: Any, is_extra: bool, report: Report) -> Edit:
    """`written` takes the entry for a replacement; `current` is the field as the overlay's pack sees it."""
    key, value, place = written.name, written.value, (written.path, written.line)
    if is_null(value):
        return written._replace(action="remove", value=None)
    if not (isinstance(value, dict) and (key in _LIST_KEYS or isinstance(current, list))):
        return written if is_extra else written._replace(value=typed_value(key, value, *place))
    if unknown := [name for name in value if name not in _VERBS]:
        raise fault(*place, f'unknown key "{unknown[0]}"', suggest(unknown[0], _VERBS))
    add, remove = (list_items(key, value.get(verb), *place) for verb in _VERBS)
    present = list_items(key, current, *place)
    for item in remove:
        if item not in present:
            # A near miss would leave a tool granted; an item that upstream dropped leaves nothing wrong.
            note = report.error if nearest(item, present) else report.warn
            note(*place, f'no "{item}" to remove from {key}', suggest(item, present, "It has"))
    return written._replace(action="change", value=(add, remove))
