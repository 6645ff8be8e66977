"""What a run wants in an output folder."""

from collections.abc import Collection
from typing import NamedTuple

from skillgen.files.tree import Tree
from skillgen.model.targets import Target


class Owner(NamedTuple):
    """A pack, as the manifest tells it from others."""

    name: str
    source: str
    version: str


class Emitted(NamedTuple):
    owner: Owner
    triggers: tuple[str, ...]
    roles: tuple[str, ...]
    files: Tree


class Output(NamedTuple):
    folder: str
    target: Target
    skills: dict[str, Emitted]
    owners: Collection[Owner]
    """Every pack of the run."""
    is_whole: bool = False
    """Whether the run also prunes what other packs left."""
    only: Collection[str] | None = None
    """The skills that the run is narrowed to."""

    def tree(self) -> Tree:
        return {
            f"{name}/{path}": file
            for name, skill in self.skills.items()
            for path, file in skill.files.items()
        }
