"""An entry of `packs` in `skillgen.yaml`, or of `extends` in `pack.yaml`."""

from attrs import Factory, frozen

EVERY = "*"
"""As a pick, it stands for all that the source offers."""


@frozen
class PackEntry:
    source: str
    """A built-in or installed pack's name, a folder, an archive, a repository or a URL."""
    skills: list[str] | None = None
    """Only these skills, each by its id or its path in the source. "*" stands for all that it offers."""
    exclude: list[str] = Factory(list)
    """Skills to leave out, each by its id, its path in the source, or a folder above it."""
    rename: dict[str, str] = Factory(dict)
    """The id that a skill gets here, by its id or its path in the source."""
    trusted: bool = False
    """Whether its powers, and those that its lock accepts, need no answer. Only in `skillgen.yaml`."""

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
