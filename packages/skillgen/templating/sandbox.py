"""A Jinja environment that is strict, deterministic, and bounded in time and memory."""

import functools
from collections.abc import Callable, ItemsView, Iterator, KeysView, Mapping, ValuesView
from types import CodeType
from typing import Any

from jinja2 import (
    BaseLoader,
    StrictUndefined,
    Template,
    TemplateNotFound,
    UndefinedError,
    nodes,
    pass_context,
)
from jinja2.ext import Extension, LoopControlExtension
from jinja2.lexer import Token, TokenStream
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import Namespace, missing
from jinja2.visitor import NodeTransformer

from skillgen.model.values import Record
from skillgen.templating.budget import Budget, LimitError, check_call, check_method, check_operator, weight
from skillgen.templating.names import DataFiles
from skillgen.templating.printing import OWN_FILTERS, Rendered, joined, printed

_TOKENS = 20_000
_FILTERS = {
    *("batch", "center", "indent", "join", "replace", "round", "trim", "wordwrap"),
    *("abs", "capitalize", "count", "d", "default", "dictsort", "e", "escape", "first", "float", "format"),
    *("int", "items", "last", "length", "list", "lower", "map", "max", "min", "reject", "rejectattr"),
    *("reverse", "select", "selectattr", "sort", "string", "title", "truncate", "unique", "upper"),
    *("groupby", "urlencode", "wordcount"),
}
_METHODS = {
    *("center", "join", "lstrip", "replace", "rstrip", "strip"),
    *("capitalize", "count", "endswith", "get", "index", "items", "keys", "lower", "removeprefix"),
    *("removesuffix", "split", "splitlines", "startswith", "title", "upper", "values"),
    *("find", "isalnum", "isalpha", "isdigit", "partition", "rfind", "rpartition", "rsplit"),
    *("grouper", "list"),
}
_SPEND = "_spend"
_AS_TEXT = "_as_text"
"""The filters that charge a value to the budget. The second also turns it into text, as `{{ }}` does."""
_OWN_TEXT = "_own_text"
"""The filter that marks text as typed by the template's author."""
_CHARGE = "_charge"
"""The filter that charges a number of characters to the budget."""
_MAKES_A_VALUE = (nodes.Concat, nodes.List, nodes.Dict, nodes.Compare, nodes.Test)


class MissingKeyError(UndefinedError):
    def __init__(self, mapping: Mapping[str, Any], key: str) -> None:
        super().__init__(key)
        self.mapping = mapping


def _missing_key(mapping: Mapping[str, Any], key: str) -> StrictUndefined:
    error: Any = functools.partial(MissingKeyError, mapping)
    return StrictUndefined(key, exc=error)


class _Context(Context):
    """Asks the sandbox for a name that the template did not set. Jinja would copy globals for each render."""

    environment: "Sandbox"

    def resolve_or_missing(self, key: str) -> Any:
        value = super().resolve_or_missing(key)
        return self.environment.find_name(key) if value is missing else value


class _Partials(BaseLoader):
    """Compiles a partial once, but makes a new template of it for each use.

    A template remembers what importing it gave, which would carry one skill's values into the next.
    """

    def __init__(self, read: Callable[[str], tuple[nodes.Template, str] | None]) -> None:
        self.read = read
        self.compiled: dict[str, CodeType] = {}

    def load(self, environment: Any, name: str, globals: Any = None) -> Template:
        if name not in self.compiled:
            if not (found := self.read(name)):
                raise TemplateNotFound(name)
            tree, path = found
            self.compiled[name] = environment.code(tree, name, path)
        return Template.from_code(environment, self.compiled[name], {})


class Sandbox(ImmutableSandboxedEnvironment):
    """`read_partial` gives a parsed partial and its path; `find_name` gives a name's value, or `missing`."""

    context_class = _Context
    concat = staticmethod(joined)
    intercepted_binops = frozenset(["+", "*", "**", "%"])

    def __init__(
        self,
        read_partial: Callable[[str], tuple[nodes.Template, str] | None],
        find_name: Callable[[str], Any],
    ) -> None:
        super().__init__(
            loader=_Partials(read_partial),
            undefined=StrictUndefined,
            keep_trailing_newline=True,
            optimized=False,
            cache_size=0,
            extensions=[_TokenLimit, LoopControlExtension],
            finalize=pass_context(lambda _, value: printed(self.budget.spend(value))),
        )
        self.budget: Budget = Budget()
        self.find_name = find_name
        self.globals = {}
        # `default` lets `tojson` take `skill`, which is a mapping but no dict.
        self.policies["json.dumps_kwargs"] = {"sort_keys": True, "default": dict}
        offered = {name: self.filters[name] for name in _FILTERS} | OWN_FILTERS
        self.filters = {name: self._bounded(name, run) for name, run in offered.items()}
        self.filters[_OWN_TEXT] = pass_context(lambda _, text: Rendered(text))
        self.filters[_CHARGE] = pass_context(lambda _, size: self.budget.charge(size))
        self.filters[_SPEND] = pass_context(lambda _, value: self.budget.spend(value))
        self.filters[_AS_TEXT] = self.finalize
        # Jinja's own use `%`, which on text is formatting that no budget sees. `+n` refuses text.
        self.tests |= {
            "odd": lambda n: +n % 2 == 1,
            "even": lambda n: +n % 2 == 0,
            "divisibleby": lambda n, by: +n % by == 0,
        }

    def code(self, tree: nodes.Template, name: str, path: str) -> CodeType:
        _Metering().visit(tree)
        return self.compile(tree, name, path)

    def getattr(self, obj: Any, attribute: str) -> Any:
        """In data a key comes before a method, so that `item.items` and `item.values` are the author's."""
        if isinstance(obj, Record | DataFiles):
            if attribute in obj:
                return obj[attribute]
            if attribute not in ("get", "items", "keys", "values"):
                return _missing_key(obj, attribute)
        return super().getattr(obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        if isinstance(obj, Record | DataFiles) and isinstance(argument, str | int):
            # Every key of a data file is text, even one that was typed as `404:`.
            return obj[str(argument)] if str(argument) in obj else _missing_key(obj, str(argument))
        return super().getitem(obj, argument)

    def get_template(self, *args: Any, **kwargs: Any) -> Template:
        self.budget.tick()
        return super().get_template(*args, **kwargs)

    def select_template(self, *args: Any, **kwargs: Any) -> Template:
        self.budget.tick()
        return super().select_template(*args, **kwargs)

    def wrap_str_format(self, value: Any) -> None:
        """`str.format` is not offered, so there is nothing to wrap."""

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        is_data = isinstance(obj, str | int | float | list | tuple | dict | range)
        return (attr in _METHODS or not is_data) and super().is_safe_attribute(obj, attr, value)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        check_operator(operator, left, right)
        return self.budget.spend(super().call_binop(context, operator, left, right))

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        self.budget.tick()
        if isinstance(subject := getattr(function, "__self__", None), str):
            check_method(function.__name__, subject, args)
        result = super().call(context, function, *args, **kwargs)
        if isinstance(result, ItemsView | KeysView | ValuesView):
            result = list(result)
        return result if isinstance(result, Namespace) else self.budget.spend(result)

    def _bounded(self, name: str, run: Callable[..., Any]) -> Callable[..., Any]:
        skip = int(hasattr(run, "jinja_pass_arg"))

        @functools.wraps(run)
        def bounded(*args: Any, **kwargs: Any) -> Any:
            for argument in (*args[skip:], *kwargs.values()):
                weight(argument)
            check_call(name, *args[skip:], **kwargs)
            result = run(*args, **kwargs)
            return self.budget.spend(list(result) if isinstance(result, Iterator) else result)

        return bounded


class _TokenLimit(Extension):
    """Compiling cannot be interrupted, so what would take too long is refused before it starts."""

    def filter_stream(self, stream: TokenStream) -> Iterator[Token]:
        for count, token in enumerate(stream):
            if count > _TOKENS:
                raise LimitError(f"the template has more Jinja than the limit of {_TOKENS:,} tokens")
            yield token


class _Metering(NodeTransformer):
    """Rewrites a template so that its text, loops, literals, slices and `~` are charged to the budget.

    The sandbox itself charges calls, operators and printed values.
    """

    def visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node | list[nodes.Node]:
        self.generic_visit(node)
        if isinstance(node, nodes.Output):
            node.nodes = list(map(_with_own_text, node.nodes))
            size = sum(len(part.data) for part in node.nodes if isinstance(part, nodes.TemplateData))
            return [_statement(size, _CHARGE, node.lineno), node]
        if isinstance(node, nodes.For):
            node.body.insert(0, _statement("", _SPEND, node.lineno))
            if node.test:
                node.test = _filtered(node.test, _SPEND)
        elif isinstance(node, nodes.Concat):
            node.nodes = [_filtered(part, _AS_TEXT) for part in node.nodes]
        elif isinstance(node, nodes.FilterBlock):
            node.filter = _filtered(node.filter, _AS_TEXT)
        makes_a_value = (
            isinstance(node, _MAKES_A_VALUE)
            or (isinstance(node, nodes.Tuple) and node.ctx == "load")
            or (isinstance(node, nodes.Getitem) and isinstance(node.arg, nodes.Slice))
        )
        return _filtered(node, _SPEND) if makes_a_value else node


def _with_own_text(node: nodes.Expr) -> nodes.Expr:
    """A string that is printed as it was typed, as in `{{ "a: b" if c }}`, is the author's own text."""
    if isinstance(node, nodes.CondExpr):
        node.expr1, node.expr2 = _with_own_text(node.expr1), node.expr2 and _with_own_text(node.expr2)
    is_typed = isinstance(node, nodes.Const) and isinstance(node.value, str)
    return _filtered(node, _OWN_TEXT) if is_typed else node


def _statement(value: str | int, by: str, line: int) -> nodes.ExprStmt:
    return nodes.ExprStmt(_filtered(nodes.Const(value, lineno=line), by), lineno=line)


def _filtered(node: nodes.Node, by: str) -> nodes.Filter:
    return nodes.Filter(node, by, [], [], None, None, lineno=node.lineno)
