"""Where a part of a skill came from."""

from typing import Literal

from attrs import frozen

Action = Literal["defined", "added", "appended", "changed", "replaced", "removed"]


@frozen
class Credit:
    kind: Literal["field", "section", "file"]
    name: str
    """A frontmatter key, headings joined by " > " (empty for the text before any), or a resource's path."""
    action: Action
    pack: str
    path: str
