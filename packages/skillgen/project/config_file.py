"""The format of `skillgen.yaml`."""

from typing import Any

from attrs import Factory, field, frozen

from skillgen.model.pack import PackEntry, as_entry


@frozen
class TargetFolder:
    name: str
    """The agent."""
    out: str
    """The folder to write to, in place of the target's usual one."""


@frozen
class ConfigFile:
    entries: list[str | PackEntry] = field(factory=list, metadata={"key": "packs"})
    """The sources of the project's skills, each perhaps with what is taken from it."""
    targets: list[str | TargetFolder] = Factory(list)
    """The agents to write skills for."""
    vars: dict[str, Any] = Factory(dict)
    """Values for the packs' variables."""
    skills: list[str] = Factory(list)
    """Only these skills, of all the packs together."""
    exclude: list[str] = Factory(list)
    """Skills to leave out, each as `ID`, `PACK/ID` or `PACK/FOLDER`."""
    index: list[str] = Factory(list)
    """Files such as AGENTS.md that get a block which lists the skills."""
    requires: str = ""
    """The versions of skillgen that may run the project, such as ">=0.2"."""

    @property
    def packs(self) -> list[str]:
        """The source of each entry."""
        return [as_entry(entry).source for entry in self.entries]
