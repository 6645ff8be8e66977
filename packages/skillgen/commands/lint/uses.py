"""What a parsed template uses, in all of its branches."""

from collections.abc import Iterator
from typing import Any

from attrs import Factory, frozen
from jinja2 import nodes

_LISTS = (nodes.List, nodes.Tuple)
_GUARDS = ("defined", "undefined", "default", "d")


@frozen
class Uses:
    """Each list holds a name or a constant, and its line."""

    local: set[str] = Factory(set)
    """The names that the template sets itself."""
    guarded: set[str] = Factory(set)
    """The names that it allows to be undefined."""
    names: list[tuple[str, int]] = Factory(list)
    """Each is as long as it goes, such as `data.tools.first`, less a method that is called on it."""
    filters: list[tuple[str, int]] = Factory(list)
    tests: list[tuple[str, int]] = Factory(list)
    partials: list[tuple[str, int]] = Factory(list)
    """Those that must exist."""
    targets: list[tuple[Any, int]] = Factory(list)
    """What `target` is compared with."""


def uses_in(tree: nodes.Template) -> Uses:
    uses = Uses(names=list(_dotted_names(tree)))
    for node in tree.find_all(nodes.Node):
        uses.local.update(_names_set_by(node))
        if isinstance(node, nodes.Filter | nodes.Test):
            (uses.filters if isinstance(node, nodes.Filter) else uses.tests).append((node.name, node.lineno))
            if node.name in _GUARDS and (name := _dotted(node.node)):
                uses.guarded.add(name)
        elif isinstance(node, nodes.Include | nodes.Import | nodes.FromImport):
            name = getattr(node.template, "value", None)
            if isinstance(name, str) and not getattr(node, "ignore_missing", False):
                uses.partials.append((name, node.lineno))
        elif isinstance(node, nodes.Compare):
            uses.targets.extend((value, node.lineno) for value in _compared_with_target(node))
    return uses


def _names_set_by(node: nodes.Node) -> list[str]:
    if isinstance(node, nodes.Macro) or (isinstance(node, nodes.Name) and node.ctx != "load"):
        return [node.name]
    if isinstance(node, nodes.Import):
        return [node.target]
    if isinstance(node, nodes.FromImport):
        return [name if isinstance(name, str) else name[1] for name in node.names]
    return []


def _dotted_names(node: nodes.Node) -> Iterator[tuple[str, int]]:
    if name := _dotted(node):
        yield name, node.lineno
        return
    for child in node.iter_child_nodes():
        if isinstance(node, nodes.Call) and child is node.node and isinstance(child, nodes.Getattr):
            yield from _dotted_names(child.node)
        else:
            yield from _dotted_names(child)


def _dotted(node: nodes.Node | None) -> str | None:
    if isinstance(node, nodes.Getattr):
        return (owner := _dotted(node.node)) and f"{owner}.{node.attr}"
    return node.name if isinstance(node, nodes.Name) and node.ctx == "load" else None


def _compared_with_target(test: nodes.Compare) -> list[Any]:
    sides = [test.expr, *(operand.expr for operand in test.ops)]
    # `"code" in target` and `target in "claude codex"` look for a part of a text.
    is_search = any(it.op in ("in", "notin") and not isinstance(it.expr, _LISTS) for it in test.ops)
    if is_search or "target" not in map(_dotted, sides):
        return []
    lists = (side.items if isinstance(side, _LISTS) else [side] for side in sides)
    return [it.value for items in lists for it in items if isinstance(it, nodes.Const)]
