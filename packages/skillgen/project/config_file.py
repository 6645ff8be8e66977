"""The format of `skillgen.yaml`."""

import re
from typing import Annotated, Any

from attrs import Factory, field, frozen

from skillgen.model.entry import PackEntry, as_entry
from skillgen.yaml.schema import InvalidValueError


def _check_place(path: str, key: str) -> None:
    """Such a path is written, as one line, into .skillgen-places, the index and ignore files."""
    if path != path.strip() or re.search("[\x00-\x1f\x7f-\x9f\u2028\u2029]", path):
        cause = f"has a control character, or a space at one end, in {path!r}"
        raise InvalidValueError(cause, "take it out; on Windows, too, write / between folders", key)


@frozen
class TargetFolder:
    name: str
    """The agent."""
    out: str
    """The folder to write to, in place of the target's usual one."""

    def __attrs_post_init__(self) -> None:
        _check_place(self.out, "out")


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
    vendor: bool = False
    """Whether the pinned files that the project uses are kept in `.skillgen/vendor/`."""
    policy: Annotated[Any, "skillgen.trust.policy:PolicyFile"] = None
    """Which sources and powers the project may use."""
    requires: str = ""
    """The versions of skillgen that may run the project, such as ">=0.2"."""

    def __attrs_post_init__(self) -> None:
        for path in self.index:
            _check_place(path, "index")
        for entry in map(as_entry, self.entries):
            _check_place(entry.folder, "packs")

    @property
    def packs(self) -> list[str]:
        """The source of each entry."""
        return [as_entry(entry).source for entry in self.entries]
