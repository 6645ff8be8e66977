"""Where a part of a skill came from."""

from typing import Literal

from attrs import frozen


@frozen
class Credit:
    kind: Literal["field", "section", "file"]
    name: str
    """A frontmatter key, headings joined by " > " (empty for the text before any), or a resource's path."""
    action: Literal["defined", "added", "appended", "changed", "replaced", "removed"]
    pack: str
    path: str
