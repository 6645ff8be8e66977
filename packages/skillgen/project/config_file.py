"""The format of `skillgen.yaml`."""

from typing import Any

from attrs import Factory, frozen


@frozen
class TargetFolder:
    name: str
    out: str
    """The folder to write to, in place of the target's usual one."""


@frozen
class ConfigFile:
    packs: list[str] = Factory(list)
    targets: list[str | TargetFolder] = Factory(list)
    vars: dict[str, Any] = Factory(dict)
    skills: list[str] = Factory(list)
    exclude: list[str] = Factory(list)
    index: list[str] = Factory(list)
    """Files such as AGENTS.md that get a block which lists the skills."""
    requires: str = ""
    """The versions of skillgen that may run the project, such as ">=0.2"."""
