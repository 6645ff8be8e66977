"""Writes an entry of `packs` into the text of `skillgen.yaml`, changing only what differs."""

from skillgen.model.pack_entry import PackEntry
from skillgen.project.edit import (
    with_item,
    with_item_as_mapping,
    with_item_replaced,
    with_value,
    without_empty_brackets,
    without_item,
    without_value,
)


def with_entry_added(text: str, index: int, entry: PackEntry, path: str) -> str:
    """`index` is the number of entries so far."""
    if not entry.is_plain:
        text = without_empty_brackets(text, "packs")
    text = with_item(text, "packs", entry.source, path)
    return with_entry_changed(text, index, PackEntry(entry.source), entry, path)


def with_entry_changed(text: str, index: int, old: PackEntry, new: PackEntry, path: str) -> str:
    """`old` is the entry at `index` now. A list that `new` has empty is taken out."""
    if new.source != old.source:
        text = with_item_replaced(text, "packs", index, new.source, path)
    if (old.skills, old.exclude, old.rename) == (new.skills, new.exclude, new.rename):
        return text
    text, entry = with_item_as_mapping(text, "packs", index, "source", path), ("packs", index)
    for key, before, after in (("skills", old.skills, new.skills), ("exclude", old.exclude, new.exclude)):
        if after:
            text = _with_list(text, (*entry, key), before or [], after, path)
        elif before != after:
            text = without_value(text, entry, key, path)
    if old.rename and not new.rename:
        return without_value(text, entry, "rename", path)
    for name, new_name in new.rename.items():
        if old.rename.get(name) != new_name:
            text = with_value(text, (*entry, "rename"), name, new_name, path)
    for name in old.rename.keys() - new.rename.keys():
        text = without_value(text, (*entry, "rename"), name, path)
    return text


def _with_list(text: str, key: tuple[str | int, ...], before: list[str], after: list[str], path: str) -> str:
    for name in after:
        if name not in before:
            text = with_item(text, key, name, path)
    for index, name in reversed(list(enumerate(before))):
        if name not in after:
            text = without_item(text, key, index, path)
    return text
