"""An entry of `packs` in `skillgen.yaml`, or of `extends` in `pack.yaml`."""

import posixpath
from typing import NamedTuple

from attrs import Factory, frozen

EVERY = "*"
"""As a pick, it stands for all that the source offers."""


class Reach(NamedTuple):
    """Where an entry's skills go."""

    folder: str = ""
    """From the top of the project, with forward slashes."""
    targets: tuple[str, ...] = ()
    """Empty for the project's."""


USUAL_REACH = Reach()


@frozen
class PackEntry:
    source: str
    """A built-in or installed pack's name, a folder, an archive, a repository or a URL."""
    skills: list[str] | None = None
    """Only these skills, by id, path, pattern or plugin. "*" stands for all that the source offers."""
    exclude: list[str] = Factory(list)
    """Skills to leave out, each by its id, its path in the source, or a folder above it."""
    rename: dict[str, str] = Factory(dict)
    """The id that a skill gets here, by its id or its path in the source."""
    trusted: bool = False
    """Whether its powers, and those that its lock accepts, need no answer. Only in `skillgen.yaml`."""
    folder: str = ""
    """The subfolder of the project whose agents' folders get the skills. Only in `skillgen.yaml`."""
    targets: list[str] = Factory(list)
    """The agents that get the skills, in place of the project's. Only in `skillgen.yaml`."""

    @property
    def reach(self) -> Reach:
        folder = posixpath.normpath(self.folder.replace("\\", "/"))
        return Reach("" if folder == "." else folder, tuple(self.targets))

    @property
    def takes_all(self) -> bool:
        return self.skills is None or EVERY in self.skills

    @property
    def picks(self) -> list[str]:
        """The skills that it takes by name."""
        return [name for name in self.skills or () if name != EVERY]

    @property
    def is_plain(self) -> bool:
        """Whether its source alone says it all."""
        return self == PackEntry(self.source)


def as_entry(listed: str | PackEntry) -> PackEntry:
    return PackEntry(listed) if isinstance(listed, str) else listed
