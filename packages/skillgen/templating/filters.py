"""The filters that skillgen adds to Jinja's, or has its own version of."""

import re
from collections.abc import Callable, Mapping
from itertools import chain
from typing import Any

from jinja2 import Environment, pass_environment, pass_eval_context
from jinja2.filters import do_tojson, make_attrgetter
from jinja2.nodes import EvalContext

from skillgen.model.names import make_id
from skillgen.templating.printing import Rendered, Trusted, as_text
from skillgen.yaml.writer import quoted, scalar


def _yaml(value: Any) -> Rendered:
    return Rendered(_on_one_line(value))


def _on_one_line(value: Any) -> str:
    """YAML that reads back as the value wherever it stands, even between `[` and `]`."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_on_one_line(k)}: {_on_one_line(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple | range):
        return f"[{', '.join(map(_on_one_line, value))}]"
    if isinstance(value, str):
        return quoted(value) if re.search(r"[][{},?]", value) else scalar(value)
    return "null" if value is None else as_text(value)


def heading_anchor(heading: Any) -> str:
    """What follows the `#` in a link to the heading, by GitHub's rule."""
    return re.sub(r"[^\w -]", "", as_text(heading).strip().lower()).replace(" ", "-")


@pass_environment
def _sum(environment: Environment, iterable: Any, attribute: Any = None, start: Any = 0) -> Any:
    """Jinja's own copies all the lists so far for each one that it adds."""
    values = map(make_attrgetter(environment, attribute), iterable)
    return [*start, *chain.from_iterable(values)] if isinstance(start, list | tuple) else sum(values, start)


@pass_eval_context
def _tojson(context: EvalContext, value: Any, indent: int | None = None) -> Trusted:
    return Trusted(do_tojson(context, value, indent))


OWN_FILTERS: dict[str, Callable[..., Any]] = {
    "anchor": heading_anchor,
    "safe": lambda value: Trusted(value),
    "slug": lambda value: make_id(as_text(value)),
    "sum": _sum,
    "tojson": _tojson,
    "yaml": _yaml,
}
