"""Changes `skillgen.yaml` in its text, so that all else keeps its bytes."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import yaml
from attrs import evolve

from skillgen.errors import SkillgenError, fault
from skillgen.limits import TEXT_BYTES
from skillgen.model.entry import PackEntry
from skillgen.yaml.reader import Plain, is_null, read_yaml
from skillgen.yaml.writer import quoted, scalar

_LINE_END = re.compile(r"\r\n|\r|\n|\Z")
_REST_OF_LINE = re.compile(rf"(?:#[^\r\n]*)?(?:{_LINE_END.pattern})")

Key = str | tuple[str | int, ...]
"""A key of the file, or the way to one further in, such as `("packs", 0, "skills")`."""


def with_items(text: str, key: Key, items: Sequence[str], path: str) -> str:
    """They are added at the end of the list under `key`."""
    if not items:
        return text
    edited = _appended(text, key, lambda flow: [_spelled(item, flow) for item in items], "- ")
    return _checked(text, edited, key, [*_items_under(text, key, path), *items], path)


def _without_empty_brackets(text: str, key: str) -> str:
    """An item that is added after this gets a line of its own."""
    top = _compose(text)
    if (node := _node(top, key)) and not top.flow_style and text[node.start_mark.index : _end(node)] == "[]":
        return text[: node.start_mark.index].rstrip(" ") + text[_end(node) :]
    return text


def with_item_replaced(text: str, key: Key, index: int, item: str, path: str) -> str:
    """Of an item that is a mapping, only the `source` is replaced."""
    items, old = _items_under(text, key, path), _item_node(text, key, index)
    if isinstance(items[index], dict):
        items[index], old = {**items[index], "source": item}, _entry(old, "source")[1] or old
    else:
        items[index] = item
    return _checked(text, _replaced(text, old, _spelled(item, True)), key, items, path)


def _with_item_as_mapping(text: str, key: str, index: int, name: str, path: str) -> str:
    """An item that is text becomes a mapping, with that text under `name`."""
    items, node, old = _items_under(text, key, path), _node(_compose(text), key), _item_node(text, key, index)
    if isinstance(items[index], dict):
        return text
    if not isinstance(node, yaml.SequenceNode):
        spelled = f"[{{{name}: {_spelled(items[index], True)}}}]"
    elif node.flow_style:
        spelled = f"{{{name}: {_spelled(items[index], True)}}}"
    else:
        spelled = f"{name}: {_spelled(items[index], False)}"
    items[index] = {name: items[index]}
    return _checked(text, _replaced(text, old, spelled), key, items, path)


def without_items(text: str, key: Key, indexes: Collection[int], path: str) -> str:
    if not indexes:
        return text
    items = [item for index, item in enumerate(_items_under(text, key, path)) if index not in indexes]
    node, edited = _node(_compose(text), key), text
    if not isinstance(node, yaml.SequenceNode):
        return _checked(text, _replaced(text, node, "[]"), key, items, path)
    # From the end, so that the places of the others still hold.
    for item in (node.value[index] for index in sorted(indexes, reverse=True)):
        edited = _cut(edited, node, item.start_mark.index, _end(item))
    return _checked(text, edited, key, items, path)


def with_values(text: str, key: Key, values: Mapping[str, str], path: str) -> str:
    """Sets them in the mapping under `key`."""
    if not values:
        return text
    held, edited, new = _value(_values(text, path), key), text, dict(values)
    for name, old in reversed(_entries(_node(_compose(text), key))):
        if name.value in new:
            edited = _replaced(edited, old, _spelled(new.pop(name.value), True))

    def spell(flow: bool) -> list[str]:
        return [f"{_spelled(name, flow)}: {_spelled(value, flow)}" for name, value in new.items()]

    edited = _appended(edited, key, spell, "") if new else edited
    return _checked(text, edited, key, {**(held if isinstance(held, dict) else {}), **values}, path)


def without_values(text: str, key: Key, names: Collection[str], path: str) -> str:
    """Takes these names out of the mapping under `key`."""
    if not names:
        return text
    held, node, edited = _value(_values(text, path), key), _node(_compose(text), key), text
    for name, value in reversed(_entries(node)):
        if name.value in names:
            edited = _cut(edited, node, name.start_mark.index, _end(value))
    return _checked(text, edited, key, {name: it for name, it in held.items() if name not in names}, path)


def _cut(text: str, collection: Any, start: int, end: int) -> str:
    """Takes one member out of a list or a mapping, with its dash or comma.

    If it had a line to itself, that goes too, with the comment at its end, which was about that member.
    """
    before, after = text[:start], text[end:]
    if not collection.flow_style:
        if isinstance(collection, yaml.SequenceNode):
            before = re.sub(r"-\s*\Z", "", before)
    elif comma := re.match(r"[ \t]*,[ \t]*", after):
        after = after[comma.end() :]
    else:
        before = re.sub(r",[ \t]*\Z", "", before)
    if before.rstrip(" \t").endswith(("\n", "\r")):
        after = after.lstrip(" \t")
        if line_end := _REST_OF_LINE.match(after):
            before, after = before.rstrip(" \t"), after[line_end.end() :]
    return before + after


def _appended(text: str, key: Key, spell: Callable[[bool], list[str]], dash: str) -> str:
    """`spell` gives the new members, for flow style or not. `dash` is empty for those of a mapping."""

    def block(column: int) -> list[str]:
        return [" " * column + dash + member for member in spell(False)]

    *above, last = _steps(key)
    owner = _node(_compose(text), tuple(above))
    name, node = _entry(owner, str(last))[0], _node(owner, (last,))
    members = ", ".join(spell(True))
    flow = f"[{members}]" if dash else f"{{{members}}}"
    is_map = isinstance(owner, yaml.MappingNode)
    is_flow = is_map and owner.flow_style
    if node is None and is_flow:
        return _into_flow(text, owner, [f"{last}: {flow}"])
    if node is None:
        column = owner.value[0][0].start_mark.column if is_map else 0
        lines = [f"{' ' * column}{last}:", *block(column + 2)]
        if above:
            return _lines_after(text, _end(owner), lines) if is_map else text
        ends = re.search(r"(?m)^\.\.\.", text)
        at = ends.start() if ends else len(text)
        opening = "" if text[:at].endswith(("\n", "\r")) or not at else _newline(text)
        return text[:at] + opening + _newline(text).join([*lines, text[at:]])
    if isinstance(node, yaml.CollectionNode):
        if node.flow_style:
            return _into_flow(text, node, spell(True))
        return _lines_after(text, _end(node), block(node.start_mark.column))
    if node.style or node.value not in ("", "~", "null", "Null", "NULL"):
        return _replaced(text, node, f"[{_spelled(node.value, True)}, {members}]")
    if node.value or is_flow:
        return _replaced(text, node, flow)
    return _lines_after(text, name.end_mark.index, block(name.start_mark.column + 2))


def _into_flow(text: str, node: Any, members: list[str]) -> str:
    spelled = ", ".join(members)
    if not node.value:
        return f"{text[: node.end_mark.index - 1]}{spelled}{text[node.end_mark.index - 1 :]}"
    last = node.value[-1]
    first, end = (last[0], _end(last[1])) if isinstance(last, tuple) else (last, _end(last))
    is_on_own_line = node.start_mark.line < first.start_mark.line < node.end_mark.line
    if not is_on_own_line:
        return f"{text[:end]}, {spelled}{text[end:]}"
    comma = "," if re.match(r"[ \t]*,", text[end:]) else ""
    text = text if comma else f"{text[:end]},{text[end:]}"
    *others, final = (" " * first.start_mark.column + member for member in members)
    return _lines_after(text, end, [*(f"{line}," for line in others), final + comma])


def _end(node: Any) -> int:
    """A block's own end lies past the comments that follow it."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    end = int(node.end_mark.index)
    # A block scalar includes the line break that ends it.
    return end - 1 if getattr(node, "style", None) in ("|", ">") else end


def _lines_after(text: str, index: int, lines: list[str]) -> str:
    is_inside_crlf = text.startswith("\r\n", index - 1)
    found = _LINE_END.search(text, index - 1 if is_inside_crlf else index)
    assert found
    return _newline(text).join([text[: found.start()], *lines]) + text[found.start() :]


def _newline(text: str) -> str:
    found = _LINE_END.search(text)
    return (found and found[0]) or "\n"


def _replaced(text: str, node: Any, spelled: str) -> str:
    before = text[: node.start_mark.index]
    # An empty value stands right at its key's colon.
    space = " " if before.endswith(":") else ""
    return before + space + spelled + text[_end(node) :]


def _spelled(item: str, in_flow: bool) -> str:
    return quoted(item) if in_flow and re.search(r"[][{},:?#]", item) else scalar(item)


def _compose(text: str) -> Any:
    return yaml.compose(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))


def _entries(mapping: Any) -> list[tuple[Any, Any]]:
    return mapping.value if isinstance(mapping, yaml.MappingNode) else []


def _entry(mapping: Any, key: str) -> tuple[Any, Any]:
    return next((entry for entry in _entries(mapping) if entry[0].value == key), (None, None))


def _steps(key: Key) -> tuple[str | int, ...]:
    return (key,) if isinstance(key, str) else key


def _node(node: Any, key: Key) -> Any:
    for step in _steps(key):
        if isinstance(step, str):
            node = _entry(node, step)[1]
        elif isinstance(node, yaml.SequenceNode):
            node = node.value[step]
    return node


def _item_node(text: str, key: Key, index: int) -> Any:
    """A list of one item may be written without its brackets."""
    return _node(_compose(text), (*_steps(key), index))


def _values(text: str, path: str) -> dict[str, Any]:
    return dict(read_yaml(text, path, limit=TEXT_BYTES))


def _value(values: Any, key: Key) -> Any:
    for step in _steps(key):
        values = values.get(step) if isinstance(step, str) else values[step]
    return values


def _as_list(value: Any) -> list[Any]:
    return [] if is_null(value) else list(value) if isinstance(value, list) else [str(value)]


def _items_under(text: str, key: Key, path: str) -> list[Any]:
    return _as_list(_value(_values(text, path), key))


def _with(values: Any, steps: tuple[Any, ...], new: Any) -> Any:
    """A copy that has `new` at the end of `steps`."""
    if not steps:
        return new
    copy: Any = dict(values) if isinstance(values, dict) else list(values)
    copy[steps[0]] = _with(_value(values, steps[:1]), steps[1:], new)
    return copy


def _checked(text: str, edited: str, key: Key, wanted: Any, path: str) -> str:
    """Reads the result back, so that YAML too clever for this module, such as an alias, is never spoiled."""
    steps = _steps(key)
    try:
        found = _values(edited, path)
        if wanted == {} and is_null(_value(found, key)):
            found = _with(found, steps, {})
        elif isinstance(wanted, list):
            found = _with(found, steps, _as_list(_value(found, key)))
    except SkillgenError:
        found = {}
    if found != _with(_values(text, path), steps, wanted):
        cause = f'cannot change "{steps[0]}" without disturbing the rest of the file'
        raise fault(
            path, None, cause, "write it plainly, with no anchor or alias, or make the change by hand"
        )
    return edited


def with_entry_added(text: str, index: int, entry: PackEntry, path: str, top: str = "packs") -> str:
    """`index` is the number of entries so far, under the key `top`."""
    if not entry.is_plain:
        text = _without_empty_brackets(text, top)
    text = with_items(text, top, [entry.source], path)
    return with_entry_changed(text, index, PackEntry(entry.source), entry, path, top)


def with_entry_changed(
    text: str, index: int, old: PackEntry, new: PackEntry, path: str, top: str = "packs"
) -> str:
    """`old` is the entry at `index` now. A list that `new` has empty is taken out."""
    if new.source != old.source:
        text = with_item_replaced(text, top, index, new.source, path)
    if evolve(old, source=new.source) == new:
        return text
    text, entry = _with_item_as_mapping(text, top, index, "source", path), (top, index)
    if new.trusted and not old.trusted:
        text = with_values(text, entry, {"trusted": Plain("true")}, path)
    if new.folder and new.folder != old.folder:
        text = with_values(text, entry, {"folder": new.folder}, path)
    elif old.folder != new.folder:
        text = without_values(text, entry, ["folder"], path)
    for key in ("targets", "skills", "exclude"):
        if getattr(old, key) == (after := getattr(new, key)):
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
    before = _items_under(text, key, path)
    old, new = set(before), set(after)
    text = with_items(text, key, [name for name in after if name not in old], path)
    return without_items(text, key, {index for index, name in enumerate(before) if name not in new}, path)
