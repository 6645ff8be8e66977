"""What a run wants in an output folder, and the powers in that which need consent."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeVar

from attrs import field, frozen

from skillgen.files.tree import File, Tree
from skillgen.model.targets import Target

if TYPE_CHECKING:
    from skillgen.model.pack import EditConflict

PowerKind = Literal[
    "unclear", "hook", "server", "plugin", "grant", "tool", "command", "attachment", "file", "script"
]
"""In the order in which they are shown: first what acts with the least prompting."""

Item = TypeVar("Item")
Progress = Callable[[int, int], None]
"""Is told how many items are done, and how many there are."""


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
    trusted: frozenset[Power] = frozenset()
    """Those of them that a trusted pack gives, or that its lock accepts."""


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
    trusted: bool = field(default=False, eq=False)
    """Whether a trusted pack answers for it, so that nobody is asked."""


Ask = Callable[[Sequence[Grant]], bool]
"""Shows the user the grants, and returns whether they were accepted."""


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
    limits: Sequence[str] = ()
    """Its fields that limit it, which not every agent obeys."""
    conflicts: "Sequence[EditConflict]" = ()
    """Of the project's own edits."""
    notices: Mapping[str, File] = {}
    """The licences and notices of its fetched sources, by their paths in the output folder."""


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

    def covers(self, skill_id: str, pack: str, source: str) -> bool:
        """Whether the run answers for a skill that this pack once wrote, and so prunes it if it is gone."""
        is_loaded = any((owner.name, owner.source) == (pack, source) for owner in self.owners)
        return (self.is_whole or is_loaded) and (self.only is None or skill_id in self.only)

    def notices(self) -> Tree:
        return {path: file for skill in self.skills.values() for path, file in skill.notices.items()}

    def tree(self) -> Tree:
        return self.notices() | {
            f"{name}/{path}": file
            for name, skill in self.skills.items()
            for path, file in skill.files.items()
        }


def counted(items: Collection[Item], progress: Progress | None) -> Iterator[Item]:
    """Yields the items, and reports each once the caller has dealt with it."""
    for done, item in enumerate(items, 1):
        yield item
        if progress:
            progress(done, len(items))
