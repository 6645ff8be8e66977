"""Writes an entry of `packs` into the text of `skillgen.yaml`, changing only what differs."""

from skillgen.model.pack_entry import PackEntry
from skillgen.project.edit import (
    items_under,
    with_item_as_mapping,
    with_item_replaced,
    with_items,
    with_values,
    without_empty_brackets,
    without_items,
    without_values,
)


def with_entry_added(text: str, index: int, entry: PackEntry, path: str) -> str:
    """`index` is the number of entries so far."""
    if not entry.is_plain:
        text = without_empty_brackets(text, "packs")
    text = with_items(text, "packs", [entry.source], path)
    return with_entry_changed(text, index, PackEntry(entry.source), entry, path)


def with_entry_changed(text: str, index: int, old: PackEntry, new: PackEntry, path: str) -> str:
    """`old` is the entry at `index` now. A list that `new` has empty is taken out."""
    if new.source != old.source:
        text = with_item_replaced(text, "packs", index, new.source, path)
    if (old.skills, old.exclude, old.rename) == (new.skills, new.exclude, new.rename):
        return text
    text, entry = with_item_as_mapping(text, "packs", index, "source", path), ("packs", index)
    for key, before, after in (("skills", old.skills, new.skills), ("exclude", old.exclude, new.exclude)):
        if before == after:
            continue
        if after:
            text = _with_list(text, (*entry, key), after, path)
        else:
            text = without_values(text, entry, [key], path)
    if old.rename and not new.rename:
        return without_values(text, entry, ["rename"], path)
    changed = {name: new_id for name, new_id in new.rename.items() if old.rename.get(name) != new_id}
    text = with_values(text, (*entry, "rename"), changed, path)
    return without_values(text, (*entry, "rename"), old.rename.keys() - new.rename.keys(), path)


def _with_list(text: str, key: tuple[str | int, ...], after: list[str], path: str) -> str:
    """The names that stay keep their order in the text, which need not be the entry's."""
    before = items_under(text, key, path)
    old, new = set(before), set(after)
    text = with_items(text, key, [name for name in after if name not in old], path)
    return without_items(text, key, {index for index, name in enumerate(before) if name not in new}, path)
