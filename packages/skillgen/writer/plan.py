"""What is to be done in one folder."""

from typing import Literal

from attrs import Factory, frozen

from skillgen.errors import Problem
from skillgen.files.tree import File
from skillgen.manifest.records import Manifest, Records
from skillgen.writer.disk import Obstacle
from skillgen.writer.ownership import Ownership

Conflict = Literal["edited", "foreign", "unmerged", "formatted"]


@frozen
class Change:
    action: Literal["create", "update", "delete"]
    path: str
    """Relative to the plan's folder."""
    new: File | None
    old: File | None
    seen: str | None = None
    """The `fingerprint` of what the change destroys, when it was planned."""
    conflict: Conflict | None = None
    """Set when the change would destroy something that skillgen did not write."""
    obstacle: Obstacle | None = None

    @property
    def holds_work(self) -> bool:
        """A formatter's changes are nobody's work, so they stop no run."""
        return self.conflict not in (None, "formatted")

    @property
    def skill_id(self) -> str:
        """In a plan for an output folder."""
        return self.path.partition("/")[0]

    @property
    def destroys(self) -> str:
        return self.obstacle.path if self.obstacle else self.path


@frozen
class Plan:
    folder: str
    changes: list[Change]
    unchanged: int = 0
    ownership: Ownership | None = None
    """What the folder's manifest says now; None if no manifest tracks these files."""
    records: Records = Factory(Records)
    """What it will say."""
    downgrades: list[Problem] = Factory(list)
    warnings: list[Problem] = Factory(list)
    is_users: bool = False
    """Whether the files are the user's own work. They are then flushed, and keep their modes and symlinks."""

    @property
    def before(self) -> Manifest:
        return self.ownership.records.skills if self.ownership else {}

    @property
    def after(self) -> Manifest:
        return self.records.skills
