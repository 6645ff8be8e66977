"""The values that templates get from data files. No template can change one."""

from typing import Any, Self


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

    __slots__ = ("weight",)
    weight: int


class Series(list[Any]):
    """A list, with a `weight` like that of a `Record`."""

    __slots__ = ("weight",)
    weight: int
