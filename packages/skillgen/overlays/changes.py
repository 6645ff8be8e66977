"""The changes that an overlay makes, each to one part of a skill."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, ClassVar, Literal, NamedTuple

from attrs import frozen

from skillgen.errors import Problem
from skillgen.files.tree import File
from skillgen.markdown.outline import Section
from skillgen.model.pack import Pack
from skillgen.model.skill import ATTRIBUTES, Action, Credit, SkillTemplate, split_tools, text_list
from skillgen.yaml.reader import is_null

INTRO = "(intro)"
"""As the last step of a selector: a section's own text, without its subsections."""

WHOLE_BODY = "(body)"
"""Under `replace`: all that follows the frontmatter, the title too."""

FILE = "(file) "
"""Under `remove`, what stands before a file's path to tell it from a heading."""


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


@frozen
class Origin:
    """Where a change was written."""

    pack: Pack
    path: str
    line: int

    def problem(self, cause: str, fix: str) -> Problem:
        return Problem(self.path, self.line, cause, fix)


@frozen
class FieldName:
    key: str
    is_attribute: bool = False
    """Whether the skill holds it as an attribute. A `title` under `extra` is not the skill's title."""


@frozen(eq=False)
class FieldChange:
    kind: ClassVar[Literal["field"]] = "field"
    origin: Origin
    action: Literal["replace", "remove", "adjust"]
    part: FieldName
    value: object = None
    """For `replace`: the new value."""
    added: tuple[str, ...] | Mapping[str, object] = ()
    """For `adjust`: the items that a list gains, or the entries that a mapping gains."""
    removed: tuple[str, ...] = ()
    """For `adjust`: the items or keys that go."""

    @property
    def name(self) -> str:
        return self.part.key


@frozen(eq=False)
class SectionChange:
    kind: ClassVar[Literal["section"]] = "section"
    origin: Origin
    action: Literal["replace", "remove", "append", "add"]
    part: Address
    """For `add`, the parent of the new section."""
    name: str
    """What messages call the part."""
    section: Section
    """The overlay's own heading and text; empty for `remove`."""
    before: Address | None = None
    """For `add`: the sibling that the new section goes above."""


@frozen(eq=False)
class ResourceChange:
    """Adds, replaces or removes a resource."""

    kind: ClassVar[Literal["file"]] = "file"
    origin: Origin
    name: str
    file: File | None

    @property
    def action(self) -> Literal["replace", "remove"]:
        return "replace" if self.file else "remove"

    @property
    def part(self) -> str:
        return self.name


Change = FieldChange | SectionChange | ResourceChange


def is_claim(change: Change) -> bool:
    """Whether the change decides its whole part, so that another pack's claim on that part conflicts."""
    return change.action in ("replace", "remove")


def credit_for(change: Change, action: Action) -> Credit:
    return Credit(change.kind, change.name, action, change.origin.pack.name, change.origin.path)


def field_values(skill: SkillTemplate) -> dict[FieldName, Any]:
    attributes = {FieldName(key, is_attribute=True): getattr(skill, name) for key, name in ATTRIBUTES.items()}
    return attributes | {FieldName(key): value for key, value in skill.fields.items()}


def list_items(key: str, value: Any, path: str, line: int) -> tuple[str, ...]:
    if is_null(value):
        return ()
    items = text_list(key, list(value) if isinstance(value, tuple) else value, path, line)
    return split_tools(items) if key.endswith("-tools") else tuple(items)
