"""The values that templates get from variables and data files. No template can change one."""

import re
from collections.abc import Mapping
from typing import Any, Self

_NAMING_KEYS = ("name", "id", "key", "path", "title")

_VERSION = r"[0-9]{1,18}(?:\.[0-9]{1,18})*"


class Decimal(float):
    """A number with a point that prints as it was typed, so that version `1.10` does not become `1.1`."""

    __slots__ = ("typed",)
    typed: str

    def __new__(cls, typed: str) -> Self:
        number = super().__new__(cls, typed)
        number.typed = typed
        return number

    def __str__(self) -> str:
        return self.typed


class Record(dict[str, Any]):
    """A mapping. The sandbox notes its `weight` once, so that passing it around costs nothing more."""

    __slots__ = ("place", "weight")
    place: tuple[str, int | None]
    """Set if it was read from a file: that file, and in YAML its first line."""
    weight: int


def label_of(mapping: Mapping[str, Any]) -> str:
    """The entry by which a reader would know it, such as `name: backup`; empty if it has no plain value."""
    plain = (key for key in (*_NAMING_KEYS, *mapping) if isinstance(mapping.get(key), str | int | float))
    return next((f"{key}: {str(mapping[key])[:60]}" for key in plain), "")


class Series(list[Any]):
    """A list, with a `weight` like that of a `Record`."""

    __slots__ = ("weight",)
    weight: int


def is_version(text: str) -> bool:
    return bool(re.fullmatch(_VERSION, text))


class Version(str):
    """3.9 is below 3.10, and 22 equals 22.0. The empty version stands for the newest release."""

    __slots__ = ()

    def __eq__(self, other: object) -> bool:
        return is_version(str(other) or "0") and _rank(self) == _rank(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __lt__(self, other: object) -> bool:
        return _rank(self) < _rank(other)

    def __le__(self, other: object) -> bool:
        return _rank(self) <= _rank(other)

    def __gt__(self, other: object) -> bool:
        return _rank(self) > _rank(other)

    def __ge__(self, other: object) -> bool:
        return _rank(self) >= _rank(other)

    __hash__ = str.__hash__


def _rank(value: object) -> tuple[bool, list[int]]:
    if isinstance(value, float):
        raise TypeError('put the version in quotes, as in "3.10": as a number, 3.10 is 3.1')
    text = str(value)
    if text and not is_version(text):
        raise TypeError(f'a version cannot be compared with "{text}"')
    numbers = [int(part) for part in text.split(".") if part]
    while numbers and not numbers[-1]:
        numbers.pop()
    return not text, numbers
