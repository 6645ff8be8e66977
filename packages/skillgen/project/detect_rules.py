"""The format of `detect` in `pack.yaml`."""

from typing import Any

from attrs import Factory, frozen


@frozen
class Rule:
    """Holds when all of its conditions do. `value` is what a variable then gets."""

    file: str | None = None
    contains: str | None = None
    dependency: str | None = None
    script: str | None = None
    value: Any = None


@frozen
class Detect:
    when: list[Rule] = Factory(list)
    vars: dict[str, list[Rule]] = Factory(dict)
