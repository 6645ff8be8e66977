"""Names a section in a way that stays true in another copy of the same body."""

from collections import Counter
from typing import NamedTuple

from attrs import frozen

from skillgen.markdown.outline import Section


class Step(NamedTuple):
    title: str
    number: int = 1
    """Tells siblings with one title apart: the first is 1."""


@frozen(cache_hash=True)
class Address:
    """The headings that lead to a section. With none, it is the whole body."""

    steps: tuple[Step, ...] = ()
    is_intro: bool = False
    """Only the section's own text, without its subsections."""

    @property
    def parent(self) -> "Address":
        return Address(self.steps[:-1])

    @property
    def intro(self) -> "Address":
        return Address(self.steps, is_intro=True)

    @property
    def section(self) -> "Address":
        """The whole section, for the address of an intro."""
        return Address(self.steps)

    def lineage(self) -> list["Address"]:
        """The sections around this address, outermost first, and then the address itself."""
        sections = [Address(self.steps[: depth + 1]) for depth in range(len(self.steps))]
        return [*sections, self] if self.is_intro else sections


BODY = Address()


def addresses(root: Section, start: Address = BODY) -> dict[Section, Address]:
    """The address of `root`, which is `start`, and of each section below it."""
    found = {root: start}
    for parent in (root, *(trail[-1] for trail in root.walk())):
        seen: Counter[str] = Counter()
        for child in parent.children:
            seen[child.title] += 1
            found[child] = Address((*found[parent].steps, Step(child.title, seen[child.title])))
    return found
