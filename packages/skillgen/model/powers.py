"""The records of consent. A power is something that a skill can do beyond being read."""

from collections.abc import Callable, Mapping, Sequence

from attrs import frozen


@frozen
class SkillPowers:
    """The powers of one skill that come from remote sources."""

    sources: tuple[str, ...]
    lines: frozenset[str]
    scripts: Mapping[str, str]
    """The SHA-256 of each script, by its path in the skill."""


@frozen
class Grant:
    """A power that a remote source gives one skill."""

    source: str
    skill: str
    power: str


Ask = Callable[[Sequence[Grant]], bool]
"""Shows the user the grants, and returns whether they were accepted."""
