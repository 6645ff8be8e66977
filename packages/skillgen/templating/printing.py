"""Turns values into text, and remembers where a value stands that YAML could take for more than text."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

from markupsafe import Markup

from skillgen.limits import TEXT_BYTES
from skillgen.templating.budget import too_big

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
