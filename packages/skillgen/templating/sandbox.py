"""A Jinja environment that is strict, deterministic, and bounded in time and memory."""

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from jinja2 import BaseLoader, StrictUndefined, Template, nodes, pass_context
from jinja2.runtime import Context, LoopContext, Macro
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import Namespace

from skillgen.limits import TEXT_BYTES
from skillgen.templating.budget import (
    Budget,
    check_format,
    check_growth,
    check_operator,
    too_big,
    weight,
)
from skillgen.templating.metering import AS_TEXT, SPEND, Metering, TokenLimit

# What can give a result as large as its subject times an argument.
_GROWING = {
    *("batch", "center", "indent", "join", "lstrip", "replace", "round", "rstrip", "strip", "tojson", "trim"),
}
_FILTERS = _GROWING | {
    *("abs", "capitalize", "count", "d", "default", "dictsort", "e", "escape", "first", "float", "format"),
    *("int", "items", "last", "length", "list", "lower", "map", "max", "min", "reject", "rejectattr"),
    *("reverse", "safe", "select", "selectattr", "sort", "string", "title", "truncate", "unique", "upper"),
    *("urlencode", "wordcount"),
}
_METHODS = _GROWING | {
    *("capitalize", "count", "endswith", "get", "index", "items", "keys", "lower", "removeprefix"),
    *("removesuffix", "split", "splitlines", "startswith", "title", "upper", "values"),
}


class Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset(["+", "*", "**", "%"])

    def __init__(self, loader: BaseLoader) -> None:
        super().__init__(
            loader=loader,
            undefined=StrictUndefined,
            keep_trailing_newline=True,
            optimized=False,
            auto_reload=False,
            extensions=[TokenLimit],
            finalize=pass_context(lambda _, value: as_text(self.budget.spend(value))),
        )
        self.budget: Budget = Budget()
        self.globals = {name: self.globals[name] for name in ("range", "dict", "namespace")}
        self.filters = {
            name: self._bounded(name, run) for name, run in self.filters.items() if name in _FILTERS
        }
        self.filters[SPEND] = pass_context(lambda _, value: self.budget.spend(value))
        self.filters[AS_TEXT] = self.finalize
        # On text these would be `%` formatting.
        self.tests |= {
            "odd": lambda n: +n % 2 == 1,
            "even": lambda n: +n % 2 == 0,
            "divisibleby": lambda n, by: +n % by == 0,
        }

    def build(self, source: str | nodes.Template, path: str) -> Template:
        return self.template_class.from_code(self, self.compile(source, path, path), self.make_globals(None))

    def compile(self, source: Any, name: Any = None, filename: Any = None, *rest: Any) -> Any:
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
        if isinstance(subject := getattr(function, "__self__", None), str) and function.__name__ in _GROWING:
            check_growth(subject, [len(args[0])] if function.__name__ == "join" and args else args)
        result = super().call(context, function, *args, **kwargs)
        if not isinstance(function, Macro | LoopContext | type) and hasattr(result, "mapping"):
            result = list(result)
        return result if isinstance(result, Namespace) else self.budget.spend(result)

    def _bounded(self, name: str, run: Callable[..., Any]) -> Callable[..., Any]:
        skip = int(hasattr(run, "jinja_pass_arg"))

        @functools.wraps(run)
        def bounded(*args: Any, **kwargs: Any) -> Any:
            subject, *others = (*args[skip:], *kwargs.values())
            weight(subject), weight(others)
            if name == "format":
                check_format(subject, others)
            elif name in _GROWING:
                check_growth(subject, others)
            result = run(*args, **kwargs)
            return self.budget.spend(list(result) if isinstance(result, Iterator) else result)

        return bounded


def as_text(value: Any) -> str:
    """Values as a skill's reader would write them, not as Python does."""
    if isinstance(value, dict):
        return ", ".join(f"{as_text(key)}: {as_text(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(as_text, value))
    return str(value).lower() if isinstance(value, bool) else "" if value is None else str(value)
