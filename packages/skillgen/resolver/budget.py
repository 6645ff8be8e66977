"""Bounds the time and memory of one rendering, by weighing every value that a template makes."""

import re
import time
from collections.abc import Iterator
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


def weight(value: Any) -> int:
    """About how long the value is as text. Refuses what is not plain data: its text would hold an address."""
    total = 0
    for part in _parts(value):
        if isinstance(part, int) and part.bit_length() > _INTEGER_BITS:
            raise LimitError(f"a number grows past the limit of {_INTEGER_BITS} bits")
        total += len(part) + 1 if isinstance(part, str) else 4
        if total > TEXT_BYTES + 1:
            raise too_big()
    return total


def check_growth(subject: Any, *others: Any) -> None:
    """Before an operation whose result can be as large as its subject times one of its arguments."""
    factors = [
        abs(part) if isinstance(part, int) else weight(part) for part in _parts(others) if not _is_box(part)
    ]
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
            raise LimitError(f"a number grows past the limit of {_INTEGER_BITS} bits")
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


def _parts(value: Any) -> Iterator[Any]:
    waiting = [value]
    while waiting:
        part = waiting.pop()
        if _is_box(part):
            waiting += [*part, *part.values()] if isinstance(part, dict) else part
        elif not (part is None or isinstance(part, str | int | float | Undefined)):
            raise TemplateRuntimeError(
                f"a {type(part).__name__} is not a value; if it is a function, call it"
            )
        yield part
