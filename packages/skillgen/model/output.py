"""What a run wants in an output folder."""

from collections.abc import Collection
from typing import NamedTuple

from attrs import frozen

from skillgen.files.tree import Tree
from skillgen.model.powers import SkillPowers
from skillgen.model.targets import Target


class Owner(NamedTuple):
    """A pack, as the manifest tells it from others."""

    name: str
    source: str
    version: str
    is_pinned: bool = False
    """Whether a lock chooses its version, so that going back to an older one is the user's wish."""


class Emitted(NamedTuple):
    owner: Owner
    triggers: tuple[str, ...]
    roles: tuple[str, ...]
    files: Tree
    description: str
    listing_chars: int
    """0 for a skill that a model may not load."""
    powers: SkillPowers | None
    """Those that need consent."""


@frozen
class Output:
    folder: str
    target: Target
    skills: dict[str, Emitted]
    owners: Collection[Owner]
    """Every pack of the run."""
    is_whole: bool = False
    """Whether the run also prunes what other packs left."""
    only: Collection[str] | None = None
    """The skills that the run is narrowed to."""

    def covers(self, skill_id: str, pack: str, source: str) -> bool:
        """Whether the run answers for a skill that this pack once wrote, and so prunes it if it is gone."""
        is_loaded = any((owner.name, owner.source) == (pack, source) for owner in self.owners)
        return (self.is_whole or is_loaded) and (self.only is None or skill_id in self.only)

    def tree(self) -> Tree:
        return {
            f"{name}/{path}": file
            for name, skill in self.skills.items()
            for path, file in skill.files.items()
        }
