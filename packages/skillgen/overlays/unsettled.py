"""The warnings about an edit that needs the user's decision. `emit`, `check` and `update` fail on them."""

from typing import Self

from skillgen.errors import Problem
from skillgen.model.pack import Pack


class OpenQuestion(Problem):
    skill_id: str
    pack: Pack
    """The one that holds the overlay."""
    part: str

    def about(self, skill_id: str, pack: Pack, part: str) -> Self:
        self.skill_id, self.pack, self.part = skill_id, pack, part
        return self


class Unsettled(OpenQuestion):
    """An edit and upstream changed the same lines. Meanwhile the skill is resolved with the edit's lines."""


class HeldBack(OpenQuestion):
    """An overlay with no base text replaces a part that upstream has changed since."""
