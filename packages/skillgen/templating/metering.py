"""Rewrites a template as it is compiled, so that its budget sees all that it does."""

from collections.abc import Iterator
from typing import Any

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
PROSE = "_skillgen_prose"
"""The name under which a shape is given its prose."""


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

    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        if self.is_shape and isinstance(node, nodes.TemplateData):
            return _prose(node)
        repeats = isinstance(node, nodes.For | nodes.Macro | nodes.CallBlock | nodes.Block)
        self.repeats += repeats
        super().generic_visit(node)
        self.repeats -= repeats
        if isinstance(node, nodes.For):
            node.body.insert(
                0, nodes.ExprStmt(_spent(nodes.Const("", lineno=node.lineno)), lineno=node.lineno)
            )
            if node.test:
                node.test = _spent(node.test)
        elif isinstance(node, nodes.Concat):
            node.nodes = [_spent(part, AS_TEXT) for part in node.nodes]
        elif isinstance(node, nodes.Output):
            node.nodes = list(map(_with_own_text, node.nodes))
        elif isinstance(node, nodes.FilterBlock):
            node.filter = _spent(node.filter, AS_TEXT)
        makes_a_value = (
            isinstance(node, nodes.Concat | nodes.List | nodes.Dict | nodes.Compare | nodes.Test)
            or (isinstance(node, nodes.Tuple) and node.ctx == "load")
            or (isinstance(node, nodes.Getitem) and isinstance(node.arg, nodes.Slice))
            or (isinstance(node, nodes.TemplateData) and self.repeats)
        )
        return _spent(node) if makes_a_value else node


def _prose(placeholder: nodes.TemplateData) -> nodes.Expr:
    if not (number := placeholder.data.strip()):
        return nodes.TemplateData("", lineno=placeholder.lineno)
    text = nodes.Getitem(nodes.Name(PROSE, "load"), nodes.Const(int(number)), "load")
    text.set_lineno(placeholder.lineno)
    return _spent(text, OWN_TEXT)


def _with_own_text(node: nodes.Expr) -> nodes.Expr:
    """A string that is printed as it was typed, as in `{{ "a: b" if c }}`, is the author's own text."""
    if isinstance(node, nodes.CondExpr):
        node.expr1, node.expr2 = _with_own_text(node.expr1), node.expr2 and _with_own_text(node.expr2)
    return _spent(node, OWN_TEXT) if isinstance(node, nodes.Const) and isinstance(node.value, str) else node


def _spent(node: nodes.Node, by: str = SPEND) -> nodes.Filter:
    return nodes.Filter(node, by, [], [], None, None, lineno=node.lineno)
