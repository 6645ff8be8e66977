"""Changes the lists and mappings of `skillgen.yaml` in its text, so that all else keeps its bytes."""

import re
from collections.abc import Callable
from typing import Any

import yaml

from skillgen.errors import SkillgenError, fault
from skillgen.limits import TEXT_BYTES
from skillgen.yaml.reader import is_null, read_yaml
from skillgen.yaml.writer import quoted, scalar

_LINE_END = re.compile(r"\r\n|\r|\n|\Z")
_REST_OF_LINE = re.compile(rf"(?:#[^\r\n]*)?(?:{_LINE_END.pattern})")

Key = str | tuple[str | int, ...]
"""A key of the file, or the way to one further in, such as `("packs", 0, "skills")`."""


def with_item(text: str, key: Key, item: str, path: str) -> str:
    """`item` is added at the end of the list under `key`."""
    edited = _appended(text, key, lambda flow: _spelled(item, flow), "- ")
    return _checked(text, edited, key, [*_items(text, key, path), item], path)


def without_empty_brackets(text: str, key: str) -> str:
    """An item that is added after this gets a line of its own."""
    top = _compose(text)
    if (node := _node(top, key)) and not top.flow_style and text[node.start_mark.index : _end(node)] == "[]":
        return text[: node.start_mark.index].rstrip(" ") + text[_end(node) :]
    return text


def with_item_replaced(text: str, key: Key, index: int, item: str, path: str) -> str:
    """Of an item that is a mapping, only the `source` is replaced."""
    items, old = _items(text, key, path), _item_node(text, key, index)
    if isinstance(items[index], dict):
        items[index], old = {**items[index], "source": item}, _entry(old, "source")[1] or old
    else:
        items[index] = item
    return _checked(text, _replaced(text, old, _spelled(item, True)), key, items, path)


def with_item_as_mapping(text: str, key: str, index: int, name: str, path: str) -> str:
    """An item that is text becomes a mapping, with that text under `name`."""
    items, node, old = _items(text, key, path), _node(_compose(text), key), _item_node(text, key, index)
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


def without_item(text: str, key: Key, index: int, path: str) -> str:
    items, node = _items(text, key, path), _node(_compose(text), key)
    del items[index]
    if not isinstance(node, yaml.SequenceNode):
        return _checked(text, _replaced(text, node, "[]"), key, items, path)
    item = node.value[index]
    return _checked(text, _cut(text, node, item.start_mark.index, _end(item)), key, items, path)


def with_value(text: str, key: Key, name: str, value: str, path: str) -> str:
    """Sets `name` in the mapping under `key`."""
    held = _value(_values(text, path), key)
    if old := _entry(_node(_compose(text), key), name)[1]:
        edited = _replaced(text, old, _spelled(value, True))
    else:
        edited = _appended(text, key, lambda flow: f"{_spelled(name, flow)}: {_spelled(value, flow)}", "")
    return _checked(text, edited, key, {**(held if isinstance(held, dict) else {}), name: value}, path)


def without_value(text: str, key: Key, name: str, path: str) -> str:
    """Takes `name` out of the mapping under `key`."""
    held, node = _value(_values(text, path), key), _node(_compose(text), key)
    name_node, value = _entry(node, name)
    edited = _cut(text, node, name_node.start_mark.index, _end(value)) if name_node else text
    return _checked(text, edited, key, {other: it for other, it in held.items() if other != name}, path)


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


def _appended(text: str, key: Key, spell: Callable[[bool], str], dash: str) -> str:
    *above, last = _steps(key)
    owner = _node(_compose(text), tuple(above))
    name, node = _entry(owner, str(last))
    flow = f"[{spell(True)}]" if dash else f"{{{spell(True)}}}"
    is_map = isinstance(owner, yaml.MappingNode)
    is_flow = is_map and owner.flow_style
    if node is None and is_flow:
        return _into_flow(text, owner, f"{last}: {flow}")
    if node is None:
        indent = " " * owner.value[0][0].start_mark.column if is_map else ""
        lines = _newline(text).join([f"{indent}{last}:", f"{indent}  {dash}{spell(False)}"])
        if above:
            return _line_after(text, _end(owner), lines) if is_map else text
        ends = re.search(r"(?m)^\.\.\.", text)
        at = ends.start() if ends else len(text)
        opening = "" if text[:at].endswith(("\n", "\r")) or not at else _newline(text)
        return text[:at] + opening + lines + _newline(text) + text[at:]
    if isinstance(node, yaml.CollectionNode):
        if node.flow_style:
            return _into_flow(text, node, spell(True))
        return _line_after(text, _end(node), " " * node.start_mark.column + dash + spell(False))
    if node.style or node.value not in ("", "~", "null", "Null", "NULL"):
        return _replaced(text, node, f"[{_spelled(node.value, True)}, {spell(True)}]")
    if node.value or is_flow:
        return _replaced(text, node, flow)
    return _line_after(text, name.end_mark.index, f"{' ' * name.start_mark.column}  {dash}{spell(False)}")


def _into_flow(text: str, node: Any, spelled: str) -> str:
    if not node.value:
        return f"{text[: node.end_mark.index - 1]}{spelled}{text[node.end_mark.index - 1 :]}"
    last = node.value[-1]
    first, end = (last[0], _end(last[1])) if isinstance(last, tuple) else (last, _end(last))
    is_on_own_line = node.start_mark.line < first.start_mark.line < node.end_mark.line
    if not is_on_own_line:
        return f"{text[:end]}, {spelled}{text[end:]}"
    comma = "," if re.match(r"[ \t]*,", text[end:]) else ""
    text = text if comma else f"{text[:end]},{text[end:]}"
    return _line_after(text, end, " " * first.start_mark.column + spelled + comma)


def _end(node: Any) -> int:
    """A block's own end lies past the comments that follow it."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    end = int(node.end_mark.index)
    # A block scalar includes the line break that ends it.
    return end - 1 if getattr(node, "style", None) in ("|", ">") else end


def _line_after(text: str, index: int, line: str) -> str:
    is_inside_crlf = text.startswith("\r\n", index - 1)
    found = _LINE_END.search(text, index - 1 if is_inside_crlf else index)
    assert found
    return f"{text[: found.start()]}{_newline(text)}{line}{text[found.start() :]}"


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


def _entry(mapping: Any, key: str) -> tuple[Any, Any]:
    entries = mapping.value if isinstance(mapping, yaml.MappingNode) else ()
    return next((entry for entry in entries if entry[0].value == key), (None, None))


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


def _items(text: str, key: Key, path: str) -> list[Any]:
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
