"""A pack as it is loaded: data, with no variable filled in yet."""

import re
from typing import TYPE_CHECKING, NamedTuple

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


class Location(NamedTuple):
    """Where a source string led."""

    folder: str
    spec: str
    """The source as the user wrote it, without credentials."""
    name: str
    """What to call the pack if it does not name itself."""
    kind: PackKind = "stack-pack"
    identity: str = ""
    """What tells a fetched pack from others across its versions. A local folder's is its path."""


class Draft(NamedTuple):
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


class Pack:
    """Compared by identity: each pack is loaded once."""

    def __init__(self, location: Location, file: "PackFile | None", raw: "Map | None") -> None:
        self.location = location
        self.file = file
        self.raw = raw
        self.name: str = (file and file.name) or location.name
        self.version: str = file.version if file else ""
        self.skills: list[Draft] = []
        self.overlays: list[Draft] = []
        self.partials: dict[str, tuple[str, bytes]] = {}
        self.ancestors: list[Pack] = []
        """Every pack that this one extends, directly or not, in load order."""

    def __repr__(self) -> str:
        return f"<Pack {self.name}>"

    def sees(self, other: "Pack") -> bool:
        return other is self or other in self.ancestors
