"""Rewrites a template as it is compiled, so that its budget sees all that it does."""

from collections.abc import Iterator
from typing import Any, TypeGuard

from jinja2 import nodes
from jinja2.ext import Extension
from jinja2.lexer import Token, TokenStream
from jinja2.visitor import NodeTransformer

from skillgen.templating.budget import TOKENS, too_many_tokens

SPEND = "_spend"
AS_TEXT = "_as_text"
"""The filters that charge a value to the budget. The second also turns it into text, as `{{ }}` does."""
OWN_TEXT = "_own_text"
"""The filter that marks text as typed by the template's author."""
PROSE = "_prose"
STRING = "_string"
"""The filters that give the text which a number in a shape stands for."""

_REPEATS = (nodes.For, nodes.Macro, nodes.CallBlock, nodes.Block)
_MAKES_A_VALUE = (nodes.Concat, nodes.List, nodes.Dict, nodes.Compare, nodes.Test)


class TokenLimit(Extension):
    """Compiling cannot be interrupted, so what would take too long is refused before it starts."""

    def filter_stream(self, stream: TokenStream) -> Iterator[Token]:
        for count, token in enumerate(stream):
            if count > TOKENS:
                raise too_many_tokens()
            yield token


class Metering(NodeTransformer):
    """Charges loops, literals, slices and `~` to the budget. The sandbox charges calls and operators."""

    def __init__(self, is_shape: bool = False) -> None:
        self.is_shape = is_shape
        self.repeats = 0

    def visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node | None:
        if self.is_shape and isinstance(node, nodes.TemplateData):
            return _looked_up(node.data, PROSE, node.lineno) if node.data.strip() else None
        if self.is_shape and _is_string(node):
            return _looked_up(node.value, STRING, node.lineno)
        repeats = isinstance(node, _REPEATS)
        self.repeats += repeats
        self.generic_visit(node)
        self.repeats -= repeats
        if isinstance(node, nodes.For):
            node.body.insert(
                0, nodes.ExprStmt(_filtered(nodes.Const("", lineno=node.lineno), SPEND), lineno=node.lineno)
            )
            if node.test:
                node.test = _filtered(node.test, SPEND)
        elif isinstance(node, nodes.Concat):
            node.nodes = [_filtered(part, AS_TEXT) for part in node.nodes]
        elif isinstance(node, nodes.Output):
            if not node.nodes:
                return None
            node.nodes = list(map(_with_own_text, node.nodes))
        elif isinstance(node, nodes.FilterBlock):
            node.filter = _filtered(node.filter, AS_TEXT)
        makes_a_value = (
            isinstance(node, _MAKES_A_VALUE)
            or (isinstance(node, nodes.Tuple) and node.ctx == "load")
            or (isinstance(node, nodes.Getitem) and isinstance(node.arg, nodes.Slice))
            or (isinstance(node, nodes.TemplateData) and self.repeats)
        )
        return _filtered(node, SPEND) if makes_a_value else node


def _looked_up(number: str, by: str, line: int) -> nodes.Filter:
    return _filtered(nodes.Const(int(number), lineno=line), by)


def _is_string(node: nodes.Node) -> TypeGuard[nodes.Const]:
    return isinstance(node, nodes.Const) and isinstance(node.value, str)


def _with_own_text(node: nodes.Expr) -> nodes.Expr:
    """A string that is printed as it was typed, as in `{{ "a: b" if c }}`, is the author's own text."""
    if isinstance(node, nodes.CondExpr):
        node.expr1, node.expr2 = _with_own_text(node.expr1), node.expr2 and _with_own_text(node.expr2)
    is_typed = _is_string(node) or (isinstance(node, nodes.Filter) and node.name == STRING)
    return _filtered(node, OWN_TEXT) if is_typed else node


def _filtered(node: nodes.Node, by: str) -> nodes.Filter:
    return nodes.Filter(node, by, [], [], None, None, lineno=node.lineno)
