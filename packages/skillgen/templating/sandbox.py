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
from jinja2.ext import LoopControlExtension
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import Namespace, missing

from skillgen.model.values import Record
from skillgen.templating.budget import Budget, weight
from skillgen.templating.comments import refuse_false_comments
from skillgen.templating.data import DataFiles
from skillgen.templating.filters import OWN_FILTERS
from skillgen.templating.growth import check_call, check_method, check_operator
from skillgen.templating.metering import AS_TEXT, OWN_TEXT, PROSE, SPEND, STRING, Metering, TokenLimit
from skillgen.templating.printing import Rendered, joined, printed

PART = "the part"
"""The name under which a shape is given its text. With its space, no template can read or set it."""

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

    def __init__(self, read: Callable[[str], tuple[str, str] | None]) -> None:
        self.read = read
        self.compiled: dict[str, CodeType] = {}

    def load(self, environment: Any, name: str, globals: Any = None) -> Template:
        if name not in self.compiled:
            if not (found := self.read(name)):
                raise TemplateNotFound(name)
            source, path = found
            self.compiled[name] = environment.code(source, name, path)
        return Template.from_code(environment, self.compiled[name], {})


class Sandbox(ImmutableSandboxedEnvironment):
    """`read_partial` gives a partial's text and path; `find_name` gives a name's value, or `missing`."""

    context_class = _Context
    concat = staticmethod(joined)
    intercepted_binops = frozenset(["+", "*", "**", "%"])

    def __init__(
        self, read_partial: Callable[[str], tuple[str, str] | None], find_name: Callable[[str], Any]
    ) -> None:
        super().__init__(
            loader=_Partials(read_partial),
            undefined=StrictUndefined,
            keep_trailing_newline=True,
            optimized=False,
            cache_size=0,
            extensions=[TokenLimit, LoopControlExtension],
            finalize=pass_context(lambda _, value: printed(self.budget.spend(value))),
        )
        self.budget: Budget = Budget()
        self.find_name = find_name
        self.globals = {}
        # `default` lets `tojson` take `skill`, which is a mapping but no dict.
        self.policies["json.dumps_kwargs"] = {"sort_keys": True, "default": dict}
        offered = {name: self.filters[name] for name in _FILTERS} | OWN_FILTERS
        self.filters = {name: self._bounded(name, run) for name, run in offered.items()}
        self.filters[OWN_TEXT] = pass_context(lambda _, text: Rendered(text))
        self.filters[PROSE] = pass_context(lambda context, number: Rendered(context[PART].prose[number]))
        self.filters[STRING] = pass_context(lambda context, number: context[PART].strings[number])
        self.filters[SPEND] = pass_context(lambda _, value: self.budget.spend(value))
        self.filters[AS_TEXT] = self.finalize
        # Jinja's own use `%`, which on text is formatting that no budget sees. `+n` refuses text.
        self.tests |= {
            "odd": lambda n: +n % 2 == 1,
            "even": lambda n: +n % 2 == 0,
            "divisibleby": lambda n, by: +n % by == 0,
        }

    def build(self, source: str | nodes.Template, path: str, is_shape: bool = False) -> Template:
        """In a shape, as `shapes.py` makes it, numbers stand for the prose and the strings."""
        return self.template_class.from_code(self, self.code(source, path, path, is_shape), {})

    def code(self, source: str | nodes.Template, name: str, path: str, is_shape: bool = False) -> CodeType:
        if isinstance(source, str):
            self.check_comments(source, path)
            source = self.parse(source, name, path)
        Metering(is_shape).visit(source)
        return self.compile(source, name, path)

    def check_comments(self, source: str, path: str) -> None:
        if "{#" in source:
            refuse_false_comments(self.lex(source, path, path), path)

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
