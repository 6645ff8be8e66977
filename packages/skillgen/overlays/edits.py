"""An edit: one change that an overlay makes to one part of a skill."""

from typing import Any, Literal

from attrs import frozen

from skillgen.markdown.outline import Section
from skillgen.model.fields import text_list
from skillgen.model.pack import Pack
from skillgen.model.tool_list import split_tools
from skillgen.yaml.reader import is_null

Part = tuple[str, ...]
"""("field", key), ("file", path), or "section" and then the address of each heading down to one."""

INTRO = "(intro)"
"""As the last step of a selector or a part: a section's own text, without its subsections."""

FILE = "(file) "
"""Under `based-on`, what stands before a file's path to tell it from a heading."""


@frozen
class Edit:
    action: Literal["replace", "remove", "append", "add", "change"]
    """`add` puts a new section below the part; `change` adds to and removes from a list."""
    part: Part
    name: str
    value: Any
    pack: Pack
    path: str
    line: int
    before: Part = ()
    """For `add`: the subsection of the part that the new one goes above."""

    @property
    def is_claim(self) -> bool:
        """Whether it decides the whole part, so that another pack's claim on it conflicts."""
        return self.action in ("replace", "remove")


def addresses(root: Section, start: Part = ("section",)) -> dict[Section, Part]:
    """Names for sections that stay true in another copy of the outline. Equal siblings are counted."""
    found: dict[Section, Part] = {root: start}
    for parent in (root, *(trail[-1] for trail in root.walk())):
        seen: dict[str, int] = {}
        for child in parent.children:
            seen[child.title] = seen.get(child.title, 0) + 1
            found[child] = (*found[parent], f"{seen[child.title]}:{child.title}")
    return found


def list_items(key: str, value: Any, path: str, line: int) -> tuple[str, ...]:
    if is_null(value):
        return ()
    items = text_list(key, list(value) if isinstance(value, tuple) else value, path, line)
    return split_tools(items) if key.endswith("-tools") else tuple(items)
