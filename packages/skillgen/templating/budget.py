"""Bounds the time and memory of one rendering, by weighing every value that a template makes."""

import time
from collections.abc import Iterable, Mapping
from typing import Any

from jinja2 import TemplateRuntimeError, Undefined

from skillgen.limits import MIB, RENDER_SECONDS, TEXT_BYTES, spell_size
from skillgen.model.values import Record, Series

_ALL_VALUES = 64 * MIB
INTEGER_BITS = 4096
TOKENS = 20_000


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


def too_many_tokens() -> LimitError:
    return LimitError(f"the template has more Jinja than the limit of {TOKENS:,} tokens")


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
        self.left -= weight(value)
        if self.left < 0:
            raise LimitError(f"the template's values add up to over the limit of {spell_size(_ALL_VALUES)}")
        return value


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
