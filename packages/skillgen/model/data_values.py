"""The values that templates get from data files. No template can change one."""

from collections.abc import Mapping
from typing import Any, Self

_NAMING_KEYS = ("name", "id", "key", "path", "title")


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
