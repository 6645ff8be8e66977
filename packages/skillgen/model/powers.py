"""The records of consent. A power is something that a skill can do beyond being read."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from attrs import field, frozen

from skillgen.files.tree import File

PowerKind = Literal[
    "unclear", "hook", "server", "plugin", "grant", "tool", "command", "attachment", "file", "script"
]
"""In the order in which they are shown: first what acts with the least prompting."""


def printable_line(text: str) -> str:
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


@frozen
class Power:
    kind: PowerKind
    detail: str
    """One printable line, never cut short: consent is given to it, so a cut would be a place to hide."""
    path: str = field(eq=False)
    """The file of the skill that gives the power."""
    line: int | None = field(default=None, eq=False)
    file: File | None = field(default=None, repr=False)
    """Set if the power is a whole file. Consent is then to its content."""

    def __str__(self) -> str:
        return f"{self.kind} {self.detail}"

    @property
    def printable_path(self) -> str:
        return printable_line(self.path)


class SkillPowers(NamedTuple):
    """The powers of one skill that come from remote sources."""

    sources: tuple[str, ...]
    powers: tuple[Power, ...]


@frozen
class Grant:
    """A power that a remote source gives one skill."""

    source: str
    skill: str
    power: str
    changed: bool = field(default=False, eq=False)
    """Whether it is a file that was accepted with other content."""
    diff: str = field(default="", eq=False, repr=False)
    """For a file: how it differs from the accepted one, or else all of it."""


Ask = Callable[[Sequence[Grant]], bool]
"""Shows the user the grants, and returns whether they were accepted."""
