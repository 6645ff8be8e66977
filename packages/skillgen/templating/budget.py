"""Bounds the time and memory of one rendering, by weighing every value that a template makes."""

import re
import time
from collections.abc import Iterable
from typing import Any

from jinja2 import TemplateRuntimeError, Undefined

from skillgen.limits import MIB, RENDER_SECONDS, TEXT_BYTES, spell_size

_ALL_VALUES = 64 * MIB
_INTEGER_BITS = 4096


class LimitError(TemplateRuntimeError):
    pass


def too_big() -> LimitError:
    return LimitError(f"the text grows past the limit of {spell_size(TEXT_BYTES)}")


class Budget:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.deadline = time.monotonic() + RENDER_SECONDS
        self.left = _ALL_VALUES

    def tick(self) -> None:
        if time.monotonic() > self.deadline:
            raise LimitError(f"rendering takes longer than the limit of {RENDER_SECONDS} s")

    def spend(self, value: Any) -> Any:
        self.tick()
        self.left -= weight(value)
        if self.left < 0:
            raise too_big()
        return value


def weight(value: Any, known: dict[int, int] | None = None) -> int:
    """About how long the value is as text. Refuses what is not plain data: its text would hold an address."""
    if isinstance(value, str):
        total = len(value) + 1
    elif _is_box(value):
        known = {} if known is None else known
        if id(value) not in known:
            known[id(value)] = 4 + sum(weight(part, known) for part in _contents(value))
        total = known[id(value)]
    elif isinstance(value, int) and value.bit_length() > _INTEGER_BITS:
        raise _number_too_big()
    elif value is None or isinstance(value, int | float | Undefined):
        total = 4
    else:
        raise TemplateRuntimeError(f"a {type(value).__name__} is not a value; if it is a function, call it")
    if total > TEXT_BYTES + 1:
        raise too_big()
    return total


def check_growth(subject: Any, arguments: Iterable[Any]) -> None:
    """Before an operation whose result can be as large as its subject times one of its arguments."""
    factors = [abs(part) if isinstance(part, int) else weight(part) for part in arguments]
    if weight(subject) * max(factors, default=1) > _ALL_VALUES:
        raise too_big()


def check_format(pattern: Any, *values: Any) -> None:
    """Before `%` formatting, where a width makes text out of nothing."""
    if not isinstance(pattern, str):
        return
    widths = re.findall(r"(?<=[%)])[-+ #0]*+([0-9*]*+)\.?([0-9*]*+)", pattern)
    if any("*" in width or len(width) > 3 for pair in widths for width in pair):
        raise too_big()
    if pattern.count("%") * (weight(values) + 1000) > _ALL_VALUES:
        raise too_big()


def check_operator(operator: str, left: Any, right: Any) -> None:
    weight(left), weight(right)
    if operator == "%":
        check_format(left, right)
    elif operator == "**" and isinstance(left, int) and isinstance(right, int):
        if (abs(left).bit_length() - 1) * right > _INTEGER_BITS:
            raise _number_too_big()
    elif operator == "*":
        for subject, times in ((left, right), (right, left)):
            if (
                isinstance(subject, str | list | tuple)
                and isinstance(times, int)
                and len(subject) * times > TEXT_BYTES
            ):
                raise too_big()


def _is_box(value: Any) -> bool:
    return isinstance(value, list | tuple | dict | range)


def _contents(box: Any) -> Iterable[Any]:
    return [*box, *box.values()] if isinstance(box, dict) else box


def _number_too_big() -> LimitError:
    return LimitError(f"a number grows past the limit of {_INTEGER_BITS} bits")
