"""The warnings about how an edit stands to what upstream has become."""

from typing import Self

from skillgen.errors import Problem
from skillgen.model.pack import Pack


class EditWarning(Problem):
    skill_id: str
    pack: Pack
    """The one that holds the overlay."""
    part: str

    def about(self, skill_id: str, pack: Pack, part: str) -> Self:
        self.skill_id, self.pack, self.part = skill_id, pack, part
        return self


class Absorbed(EditWarning):
    """Upstream has made an edit too. Left in the overlay, it would conflict with upstream's next change."""


class OpenQuestion(EditWarning):
    """Needs the user's decision. `check` fails on it."""


class Unsettled(OpenQuestion):
    """An edit and upstream changed the same lines. Meanwhile the skill is resolved with the edit's lines."""


class StaleReplacement(OpenQuestion):
    """An overlay with no base text replaces a part that upstream has changed since."""
