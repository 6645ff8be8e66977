"""The built-in names whose values differ from one skill or output folder to the next."""

from collections.abc import Callable
from typing import Any

from attrs import Factory, frozen

from skillgen.model.pack import Draft
from skillgen.model.targets import Target

DEPEND_ON_TARGET = frozenset(["target", "skill.folder"])


@frozen
class Destination:
    """The skill and the target that a text is rendered for."""

    draft: Draft
    target: Target
    read: set[str] = Factory(set)
    """The names that were asked for. A result holds for any destination that agrees on these."""
    item: Callable[[], Any] | None = None
    """Gives the skill's item, if it is a member of a family."""

    def value(self, name: str) -> str:
        self.read.add(name)
        if name == "target":
            return self.target.written_for
        return self.draft.id if name == "skill.id" else f"{self.target.folder}/{self.draft.id}"
