"""A pack as it is loaded: data, with no variable filled in yet."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from attrs import Factory, frozen

from skillgen.errors import Problem
from skillgen.files.tree import Tree
from skillgen.markdown.frontmatter import Frontmatter
from skillgen.model.skill import PackKind

if TYPE_CHECKING:
    from skillgen.model.pack_file import PackFile
    from skillgen.yaml.reader import Map

PACK_FILE = "pack.yaml"
PROJECT_PACK = ".skillgen"
CONFIG_FILE = "skillgen.yaml"
LOCK_FILE = "skillgen.lock"
PARTS = ("skills", "overlays", "partials")
TEMPLATE_SUFFIX = ".jinja"
TAG = re.compile(r"\{[{%#]")
"""What opens a Jinja tag. Text without one renders as itself."""


@frozen
class Location:
    """Where a source string led."""

    folder: str
    spec: str
    """The source as the user wrote it, without credentials."""
    name: str
    """What to call the pack if it does not name itself."""
    kind: PackKind = "stack-pack"
    identity: str = ""
    """What tells a fetched pack from others across its versions. A local folder's is its path."""


@frozen
class Draft:
    """A skill or an overlay as it stands in its pack. Its faults count only once it is selected."""

    id: str
    path: str
    head: Frontmatter
    source: bytes
    """The file, repaired. Kept as bytes because text outside Latin-1 takes up to four times the memory."""
    body_line: int
    templated: bool
    resources: Tree
    errors: tuple[Problem, ...] = ()
    warnings: tuple[Problem, ...] = ()

    @property
    def body(self) -> str:
        return self.source.decode()[len(str(self.head)) :]


@frozen(eq=False, repr=False)
class Pack:
    """Compared by identity: each pack is loaded once."""

    location: Location
    file: "PackFile | None" = None
    raw: "Map | None" = None
    skills: tuple[Draft, ...] = ()
    overlays: tuple[Draft, ...] = ()
    partials: Mapping[str, tuple[str, bytes]] = Factory(dict)
    """The path and the bytes of each, by its name."""
    ancestors: "tuple[Pack, ...]" = ()
    """Every pack that this one extends, directly or not, in load order."""

    @property
    def name(self) -> str:
        return (self.file and self.file.name) or self.location.name

    @property
    def version(self) -> str:
        return self.file.version if self.file else ""

    def __repr__(self) -> str:
        return f"<Pack {self.name}>"

    def sees(self, other: "Pack") -> bool:
        return other is self or other in self.ancestors
