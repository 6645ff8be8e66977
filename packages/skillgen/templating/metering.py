"""Rewrites a template as it is compiled, so that its budget sees all that it does."""

from collections.abc import Iterator
from typing import Any

from jinja2 import nodes
from jinja2.ext import Extension
from jinja2.lexer import Token, TokenStream
from jinja2.visitor import NodeTransformer

from skillgen.templating.budget import LimitError

SPEND = "_spend"
AS_TEXT = "_as_text"
"""The filters that charge a value to the budget. The second also turns it into text, as `{{ }}` does."""

_TOKENS = 20_000


class TokenLimit(Extension):
    """Compiling cannot be interrupted, so what would take too long is refused before it starts."""

    def filter_stream(self, stream: TokenStream) -> Iterator[Token]:
        for count, token in enumerate(stream):
            if count > _TOKENS:
                raise LimitError(f"the template has more Jinja than the limit of {_TOKENS:,} tokens")
            yield token


class Metering(NodeTransformer):
    """Charges loops, literals, slices and `~` to the budget. The sandbox charges calls and operators."""

    def __init__(self) -> None:
        self.repeats = 0

    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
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
        makes_a_value = (
            isinstance(node, nodes.Concat | nodes.List | nodes.Dict | nodes.Compare | nodes.Test)
            or (isinstance(node, nodes.Tuple) and node.ctx == "load")
            or (isinstance(node, nodes.Getitem) and isinstance(node.arg, nodes.Slice))
            or (isinstance(node, nodes.TemplateData) and self.repeats)
        )
        return _spent(node) if makes_a_value else node


def _spent(node: nodes.Node, by: str = SPEND) -> nodes.Filter:
    return nodes.Filter(node, by, [], [], None, None, lineno=node.lineno)
