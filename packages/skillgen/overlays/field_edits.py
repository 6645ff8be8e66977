"""Reads one frontmatter entry of an overlay into an edit, and applies `add` and `remove`."""

from typing import Any

from attrs import evolve

from skillgen.errors import Report, fault, nearest, suggest
from skillgen.model.fields import typed_value
from skillgen.overlays.edits import Edit, list_items
from skillgen.yaml.quote_value import LIST_KEYS
from skillgen.yaml.reader import is_null

_VERBS = ("add", "remove")


def field_edit(written: Edit, current: Any, is_extra: bool, report: Report) -> Edit:
    """`written` takes the entry for a replacement; `current` is the field as the overlay's pack sees it."""
    key, value, place = written.name, written.value, (written.path, written.line)
    is_list = key in LIST_KEYS or isinstance(current, list)
    if is_null(value):
        return evolve(written, action="remove", value=None)
    if not isinstance(value, dict) or not (is_list or (value and value.keys() <= {*_VERBS})):
        return written if is_extra else evolve(written, value=typed_value(key, value, *place))
    if unknown := [name for name in value if name not in _VERBS]:
        raise fault(*place, f'unknown key "{unknown[0]}"', suggest(unknown[0], _VERBS))
    add: Any = value.get("add", {})
    if is_list or (current is None and is_extra and isinstance(add, list)):
        add, present = list_items(key, value.get("add"), *place), list_items(key, current, *place)
    elif isinstance(add, dict) and (current is None or isinstance(current, dict)):
        add, present = dict(add), tuple(current or ())
    else:
        fix = "give the whole new value; to extend a mapping, write add: {key: value}"
        raise fault(*place, f'"{key}" is not a list that can be added to or removed from', fix)
    remove = list_items(key, value.get("remove"), *place)
    for item in remove:
        if item not in present:
            # A near miss would leave a tool granted; an item that upstream dropped leaves nothing wrong.
            note = report.error if nearest(item, present) else report.warn
            note(*place, f'no "{item}" to remove from {key}', suggest(item, present, "It has"))
    return evolve(written, action="change", value=(add, remove))


def changed(edit: Edit, current: Any) -> Any:
    add, remove = edit.value
    if isinstance(add, dict):
        merged = {**(current if isinstance(current, dict) else {}), **add}
        return {key: value for key, value in merged.items() if key not in remove}
    items = list_items(edit.name, current, edit.path, edit.line)
    return [item for item in dict.fromkeys([*items, *add]) if item not in remove]


def disputed(one: Edit, other: Edit) -> set[str]:
    """The items that one change adds and the other removes, or the keys that both add differently."""
    (add, remove), (other_add, other_remove) = one.value, other.value
    both = {*add} & {*other_add} if isinstance(add, dict) and isinstance(other_add, dict) else set()
    return (
        {*add} & {*other_remove}
        | {*other_add} & {*remove}
        | {key for key in both if add[key] != other_add[key]}
    )
