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


def with_item(text: str, key: str, item: str, path: str) -> str:
    """`item` is added at the end of the list under `key`."""
    edited = _appended(text, key, lambda flow: _spelled(item, flow), "- ")
    return _checked(text, edited, key, [*_items(text, key, path), item], path)


def with_item_replaced(text: str, key: str, index: int, item: str, path: str) -> str:
    items, node = _items(text, key, path), _entry(_compose(text), key)[1]
    old = node.value[index] if isinstance(node, yaml.SequenceNode) else node
    items[index] = item
    return _checked(text, _replaced(text, old, _spelled(item, True)), key, items, path)


def without_item(text: str, key: str, index: int, path: str) -> str:
    """Comments stay, also one that stood after the item."""
    items, node = _items(text, key, path), _entry(_compose(text), key)[1]
    del items[index]
    if not isinstance(node, yaml.SequenceNode):
        return _checked(text, _replaced(text, node, "[]"), key, items, path)
    start, end = node.value[index].start_mark.index, node.value[index].end_mark.index
    before, after = text[:start], text[end:]
    if not node.flow_style:
        before = re.sub(r"-\s*\Z", "", before)
    elif comma := re.match(r"[ \t]*,[ \t]*", after):
        after = after[comma.end() :]
    else:
        before = re.sub(r",[ \t]*\Z", "", before)
    if before.rstrip(" \t").endswith(("\n", "\r")):
        after = after.lstrip(" \t")
        if line_end := _LINE_END.match(after):
            before, after = before.rstrip(" \t"), after[line_end.end() :]
    return _checked(text, before + after, key, items, path)


def with_value(text: str, key: str, name: str, value: str, path: str) -> str:
    """Sets `name` in the mapping under `key`."""
    held = _values(text, path).get(key)
    if old := _entry(_entry(_compose(text), key)[1], name)[1]:
        edited = _replaced(text, old, _spelled(value, True))
    else:
        edited = _appended(text, key, lambda flow: f"{_spelled(name, flow)}: {_spelled(value, flow)}", "")
    return _checked(text, edited, key, {**(held if isinstance(held, dict) else {}), name: value}, path)


def _appended(text: str, key: str, spell: Callable[[bool], str], dash: str) -> str:
    root = _compose(text)
    name, node = _entry(root, key)
    flow = f"[{spell(True)}]" if dash else f"{{{spell(True)}}}"
    is_flow = isinstance(root, yaml.MappingNode) and root.flow_style
    if node is None and is_flow:
        return _into_flow(text, root, f"{key}: {flow}")
    if node is None:
        is_map = isinstance(root, yaml.MappingNode)
        indent = " " * root.value[0][0].start_mark.column if is_map else ""
        ends = re.search(r"(?m)^\.\.\.", text)
        at = ends.start() if ends else len(text)
        opening = "" if text[:at].endswith(("\n", "\r")) or not at else _newline(text)
        lines = [f"{opening}{indent}{key}:", f"{indent}  {dash}{spell(False)}", text[at:]]
        return text[:at] + _newline(text).join(lines)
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
    return int(node.end_mark.index) - (getattr(node, "style", None) in ("|", ">"))


def _line_after(text: str, index: int, line: str) -> str:
    found = _LINE_END.search(text, index - text.startswith("\r\n", index - 1))
    assert found
    return f"{text[: found.start()]}{_newline(text)}{line}{text[found.start() :]}"


def _newline(text: str) -> str:
    found = _LINE_END.search(text)
    return (found and found[0]) or "\n"


def _replaced(text: str, node: Any, spelled: str) -> str:
    before = text[: node.start_mark.index]
    # An empty value stands right at its key's colon.
    return before + " " * before.endswith(":") + spelled + text[_end(node) :]


def _spelled(item: str, in_flow: bool) -> str:
    return quoted(item) if in_flow and re.search(r"[][{},:?#]", item) else scalar(item)


def _compose(text: str) -> Any:
    return yaml.compose(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))


def _entry(mapping: Any, key: str) -> tuple[Any, Any]:
    entries = mapping.value if isinstance(mapping, yaml.MappingNode) else ()
    return next((entry for entry in entries if entry[0].value == key), (None, None))


def _values(text: str, path: str) -> dict[str, Any]:
    return dict(read_yaml(text, path, limit=TEXT_BYTES))


def _items(text: str, key: str, path: str) -> list[str]:
    value = _values(text, path).get(key)
    return [] if is_null(value) else list(value) if isinstance(value, list) else [str(value)]


def _checked(text: str, edited: str, key: str, wanted: Any, path: str) -> str:
    """Reads the result back, so that YAML too clever for this module, such as an alias, is never spoiled."""
    try:
        found = _values(edited, path) | ({key: _items(edited, key, path)} if isinstance(wanted, list) else {})
    except SkillgenError:
        found = {}
    if found != _values(text, path) | {key: wanted}:
        cause = f'cannot change "{key}" without disturbing the rest of the file'
        raise fault(
            path, None, cause, "write it plainly, with no anchor or alias, or make the change by hand"
        )
    return edited
