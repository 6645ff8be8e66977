"""A Jinja environment that is strict, deterministic, and bounded in time and memory."""

import functools
from collections.abc import Callable, ItemsView, Iterable, Iterator, KeysView, Mapping, ValuesView
from types import CodeType
from typing import Any

from jinja2 import BaseLoader, StrictUndefined, Template, TemplateNotFound, nodes, pass_context
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import Namespace, missing

from skillgen.limits import TEXT_BYTES
from skillgen.templating.budget import Budget, too_big, weight
from skillgen.templating.comments import refuse_false_comments
from skillgen.templating.growth import check_call, check_method, check_operator
from skillgen.templating.metering import AS_TEXT, SPEND, Metering, TokenLimit

_FILTERS = {
    *("batch", "center", "indent", "join", "replace", "round", "tojson", "trim"),
    *("abs", "capitalize", "count", "d", "default", "dictsort", "e", "escape", "first", "float", "format"),
    *("int", "items", "last", "length", "list", "lower", "map", "max", "min", "reject", "rejectattr"),
    *("reverse", "safe", "select", "selectattr", "sort", "string", "title", "truncate", "unique", "upper"),
    *("urlencode", "wordcount"),
}
_METHODS = {
    *("center", "join", "lstrip", "replace", "rstrip", "strip"),
    *("capitalize", "count", "endswith", "get", "index", "items", "keys", "lower", "removeprefix"),
    *("removesuffix", "split", "splitlines", "startswith", "title", "upper", "values"),
}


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
            self.compiled[name] = environment.compile(source, name, path)
        return Template.from_code(environment, self.compiled[name], {})


class Sandbox(ImmutableSandboxedEnvironment):
    """`read_partial` gives a partial's text and path; `find_name` gives a name's value, or `missing`."""

    context_class = _Context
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
            extensions=[TokenLimit],
            finalize=pass_context(lambda _, value: as_text(self.budget.spend(value))),
        )
        self.budget: Budget = Budget()
        self.find_name = find_name
        self.globals = {}
        # `default` lets `tojson` take `skill`, which is a mapping but no dict.
        self.policies["json.dumps_kwargs"] = {"sort_keys": True, "default": dict}
        self.filters = {
            name: self._bounded(name, run) for name, run in self.filters.items() if name in _FILTERS
        }
        self.filters[SPEND] = pass_context(lambda _, value: self.budget.spend(value))
        self.filters[AS_TEXT] = self.finalize
        # Jinja's own use `%`, which on text is formatting that no budget sees. `+n` refuses text.
        self.tests |= {
            "odd": lambda n: +n % 2 == 1,
            "even": lambda n: +n % 2 == 0,
            "divisibleby": lambda n, by: +n % by == 0,
        }

    def build(self, source: str | nodes.Template, path: str) -> Template:
        return self.template_class.from_code(self, self.compile(source, path, path), self.make_globals(None))

    def compile(self, source: Any, name: Any = None, filename: Any = None, *rest: Any) -> Any:
        if isinstance(source, str) and "{#" in source:
            refuse_false_comments(self.lex(source, name, filename), filename)
        tree = self.parse(source, name, filename) if isinstance(source, str) else source
        return super().compile(Metering().visit(tree).set_environment(self), name, filename, *rest)

    def concat(self, pieces: Iterable[str]) -> str:
        kept, size = [], 0
        for piece in pieces:
            size += len(piece)
            if size > TEXT_BYTES:
                raise too_big()
            kept.append(piece)
        return "".join(kept)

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


def as_text(value: Any) -> str:
    """Values as a skill's reader would write them, not as Python does."""
    if isinstance(value, Mapping):
        return ", ".join(f"{as_text(key)}: {as_text(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(as_text, value))
    return str(value).lower() if isinstance(value, bool) else "" if value is None else str(value)
