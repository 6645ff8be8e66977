"""The value of a variable of type `version`: text that compares by its numbers."""

import re

_VERSION = r"[0-9]{1,18}(?:\.[0-9]{1,18})*"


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
