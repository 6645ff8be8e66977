"""Turns values into text, with `{{ }}` and with our own filters.

It remembers where a value stands that YAML could take for more than text.
"""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, Self

from jinja2 import Environment, pass_environment, pass_eval_context
from jinja2.filters import do_tojson, make_attrgetter
from jinja2.nodes import EvalContext
from markupsafe import Markup

from skillgen.limits import TEXT_BYTES
from skillgen.model.names import make_id
from skillgen.templating.budget import too_big
from skillgen.yaml.writer import quoted, scalar

_YAML_SYNTAX = re.compile(r"""[:#,'"\\\[\]{}&*!|>?<\r\n\x85\u2028\u2029]|---""")


class Rendered(str):
    """Text that a template made. All of it is its author's own, but for the values printed at `ranges`."""

    ranges: Sequence[tuple[int, int]] = ()

    def __str__(self) -> Self:
        """Jinja calls `str` on all that it prints, which would otherwise lose the ranges."""
        return self


class Trusted(Markup):
    """What the filters `safe` and `tojson` give: text that is meant to be read as YAML."""

    __slots__ = ()


def printed(value: Any) -> str:
    """What `{{ value }}` gives."""
    if isinstance(value, Rendered):
        return value
    text = as_text(value)
    if isinstance(value, Trusted) or not _YAML_SYNTAX.search(text):
        return text
    marked = Rendered(text)
    marked.ranges = ((0, len(text)),)
    return marked


def joined(pieces: Iterable[str]) -> Rendered:
    kept, size = [], 0
    values: list[tuple[int, int]] = []
    for piece in pieces:
        if isinstance(piece, Rendered) and piece.ranges:
            values += [(size + start, size + end) for start, end in piece.ranges]
        elif isinstance(piece, Markup):  # Inside `{% autoescape %}`, Jinja makes one of every printed value.
            values.append((size, size + len(piece)))
        size += len(piece)
        if size > TEXT_BYTES:
            raise too_big()
        kept.append(piece)
    text = Rendered("".join(kept))
    text.ranges = values
    return text


def as_text(value: Any) -> str:
    """Values as a skill's reader would write them, not as Python does."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, Mapping):
        return ", ".join(f"{as_text(key)}: {as_text(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(as_text, value))
    return str(value).lower() if isinstance(value, bool) else "" if value is None else str(value)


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


def _json(value: Any, margin: int = 0) -> Trusted:
    """As people write it: keys in their order, one a line. `margin` spaces go before each later line."""
    return Trusted(json.dumps(value, indent=2, default=dict).replace("\n", "\n" + " " * margin))


def _markdown(value: Any) -> str:
    """On one line, with nothing that Markdown would take for markup."""
    escaped = re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", " ".join(as_text(value).split()))
    return re.sub(r"^([0-9]*)([-+#.)])(?=[ #+-]|$)", r"\1\\\2", escaped)


OWN_FILTERS: dict[str, Callable[..., Any]] = {
    "anchor": heading_anchor,
    "json": _json,
    "markdown": _markdown,
    "safe": lambda value: Trusted(value),
    "slug": lambda value: make_id(as_text(value)),
    "sum": _sum,
    "tojson": _tojson,
    "yaml": _yaml,
}
