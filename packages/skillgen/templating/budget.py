"""Bounds the time and memory of one rendering.

The budget weighs each value that a template makes. An operation whose result could fill the memory before it
is weighed is estimated first, so each estimate follows what its operation really produces.
"""

import re
import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from jinja2 import TemplateRuntimeError, Undefined

from skillgen.limits import MIB, RENDER_SECONDS, TEXT_BYTES, spell_size
from skillgen.model.values import Record, Series

_ALL_VALUES = 64 * MIB
INTEGER_BITS = 4096
_MOST_ADDED = 2 * TEXT_BYTES
_MOST_COMPARISONS = 2**31
_LONGEST_FLOAT = 320
_LONG_RUN = re.compile(r"(?a)(?<!\S)\S{100,}|(?<!\s)\s{100,}")
_PLACEHOLDER = re.compile(r"(?s)%(?:\(([^()]*+)\))?[-+ #0]*+(\*|[0-9]*+)(?:\.0*+(\*|[0-9]*+))?(.?)")


class LimitError(TemplateRuntimeError):
    pass


class UsageError(TemplateRuntimeError):
    """A template asked for something wrongly. Whoever catches it knows the file and the line."""

    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(cause)
        self.fix = fix


def too_big() -> LimitError:
    return LimitError(f"the text grows past the limit of {spell_size(TEXT_BYTES)}")


def too_slow() -> LimitError:
    return LimitError(f"rendering takes longer than the limit of {RENDER_SECONDS} s")


def number_too_big() -> LimitError:
    return LimitError(f"a number grows past the limit of {INTEGER_BITS} bits")


class Budget:
    """The time and the memory that one template has left."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.deadline = time.monotonic() + RENDER_SECONDS
        self.left = _ALL_VALUES

    def tick(self) -> None:
        if time.monotonic() > self.deadline:
            raise too_slow()

    def spend(self, value: Any) -> Any:
        self.tick()
        if isinstance(value, Record | Series):
            weight(value)  # It must fit in a text, but it takes no new memory.
            return value
        self.charge(weight(value))
        return value

    def charge(self, size: int) -> None:
        self.left -= size
        if self.left < 0:
            raise LimitError(f"the template's values add up to over the limit of {spell_size(_ALL_VALUES)}")


def weight(value: Any, known: dict[int, int] | None = None) -> int:
    """About how long the value is as text.

    Anything but plain data is refused, since Python would print its memory address, which varies.
    """
    if isinstance(value, str):
        total = len(value) + 1
    elif isinstance(value, Record | Series):
        if not hasattr(value, "weight"):
            value.weight = sum(map(weight, _contents(value))) + 1
        total = value.weight
    elif isinstance(value, list | tuple | range | Mapping):
        known = {} if known is None else known
        if id(value) not in known:
            known[id(value)] = 4 + sum(weight(part, known) for part in _contents(value))
        total = known[id(value)]
    elif isinstance(value, int):
        if value.bit_length() > INTEGER_BITS:
            raise number_too_big()
        total = max(4, value.bit_length() // 3)
    elif value is None or isinstance(value, float | Undefined):
        total = 4
    else:
        raise TemplateRuntimeError(f"a {type(value).__name__} is not a value; if it is a function, call it")
    if total > TEXT_BYTES + 1:
        raise too_big()
    return total


def _contents(container: Any) -> Iterable[Any]:
    return [*container, *container.values()] if isinstance(container, Mapping) else container


def check_call(name: str, /, *args: Any, **kwargs: Any) -> None:
    """Before the filter of that name. The first argument is its subject."""
    if name in _ADDED and _ADDED[name](*args, **kwargs) > _MOST_ADDED:
        raise too_big()


def check_method(name: str, text: str, args: tuple[Any, ...]) -> None:
    """The methods of a string take their arguments as the filters do, but for `join`."""
    if name == "join":
        check_call(name, *args[:1], text)
    else:
        check_call(name, text, *args)


def check_operator(operator: str, left: Any, right: Any) -> None:
    weight(left), weight(right)
    if operator == "%" and isinstance(left, str):
        if _added_by_placeholders(left, right) > _MOST_ADDED:
            raise too_big()
    elif operator == "**" and isinstance(left, int) and isinstance(right, int):
        if (abs(left).bit_length() - 1) * right > INTEGER_BITS:
            raise number_too_big()
    elif operator == "*":
        for subject, times in ((left, right), (right, left)):
            is_repeat = isinstance(subject, str | list | tuple) and isinstance(times, int)
            if is_repeat and len(subject) * times > TEXT_BYTES:
                raise too_big()


def _added_by_placeholders(pattern: str, values: Any) -> int:
    """A positional value is printed once, a named one as often as it is named, and a width adds padding."""
    positional = values if isinstance(values, tuple) else (values,)
    added = sum(map(_printed, positional))
    any_width = sum(abs(value) for value in positional if isinstance(value, int))
    named = {key: _printed(value) for key, value in values.items()} if isinstance(values, Mapping) else {}
    for placeholder in _PLACEHOLDER.finditer(pattern):
        key, *widths, conversion = placeholder.groups()
        if conversion == "(":
            raise TemplateRuntimeError('the name in a "%(name)s" cannot hold parentheses')
        added += named.get(key, 0)
        added += sum(any_width if width == "*" else int(width[:12]) for width in widths if width)
    return added


def _printed(value: Any) -> int:
    return _LONGEST_FLOAT if isinstance(value, float) else weight(value)


# Each of these has the parameters of Jinja's filter, and gives the characters that the filter adds.


def _batch(value: Any, linecount: Any, fill_with: Any = None) -> int:
    return 0 if fill_with is None else int(linecount) * weight(fill_with)


def _center(value: Any, width: Any = 80) -> int:
    return int(width)


def _format(value: Any, /, *args: Any, **kwargs: Any) -> int:
    return _added_by_placeholders(str(value), kwargs or args)


def _indent(s: Any, width: Any = 4, first: bool = False, blank: bool = False) -> int:
    lines = sum(1 for line in str(s).splitlines() if line or blank)
    return (lines + 1) * _margin(width)


def _join(value: Any, d: Any = "", attribute: Any = None) -> int:
    return (len(value) - 1) * len(str(d))


def _replace(s: Any, old: Any, new: Any, count: Any = None) -> int:
    found = str(s).count(str(old))
    replaced = found if count is None or count < 0 else min(found, int(count))
    return replaced * (len(str(new)) - len(str(old)))


def _round(value: Any, precision: Any = 0, method: str = "common") -> int:
    """Rounding works out ten to the power of the precision."""
    check_operator("**", 10, abs(precision))
    return 0


def _strip(value: Any, chars: Any = None) -> int:
    """Stripping adds nothing, but may compare each character with each of `chars`, and cannot be stopped."""
    if chars and len(str(value)) * len(chars) > _MOST_COMPARISONS:
        raise too_slow()
    return 0


def _tojson(value: Any, indent: Any = None) -> int:
    return (_indents(value, 1) + 1) * _margin(indent) if indent else 0


def _json(value: Any, margin: Any = 0) -> int:
    return _tojson(value, 2 + max(int(margin), 0))


def _wordwrap(
    s: Any,
    width: Any = 79,
    break_long_words: bool = True,
    wrapstring: Any = None,
    break_on_hyphens: bool = True,
) -> int:
    """Wrapping cannot be stopped, and copies the rest of a long word or gap for each line that it fills."""
    text = str(s)
    if sum(len(run) ** 2 for run in _LONG_RUN.findall(text)) > _MOST_COMPARISONS // 16:
        raise too_slow()
    # Any two lines in a row are longer than the width.
    lines = 2 * len(text) // max(int(width), 1) + len(text.splitlines())
    return lines * len(str(wrapstring or ""))


def _indents(value: Any, depth: int) -> int:
    """The levels of indentation of a value's lines in JSON, added up."""
    if not isinstance(value, list | tuple | dict) or not value:
        return 0
    items = value.values() if isinstance(value, dict) else value
    return depth - 1 + sum(depth + _indents(item, depth + 1) for item in items)


def _margin(width: Any) -> int:
    return len(width) if isinstance(width, str) else int(width)


_ADDED: dict[str, Callable[..., int]] = {
    "batch": _batch,
    "center": _center,
    "format": _format,
    "indent": _indent,
    "join": _join,
    "replace": _replace,
    "round": _round,
    "json": _json,
    "tojson": _tojson,
    "wordwrap": _wordwrap,
    **dict.fromkeys(["lstrip", "rstrip", "strip", "trim"], _strip),
}
