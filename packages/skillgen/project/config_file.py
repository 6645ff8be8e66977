"""The format of `skillgen.yaml`."""

from typing import Any

from attrs import Factory, frozen


@frozen
class ConfigFile:
    packs: list[str] = Factory(list)
    targets: list[str] = Factory(list)
    vars: dict[str, Any] = Factory(dict)
    skills: list[str] = Factory(list)
    exclude: list[str] = Factory(list)
