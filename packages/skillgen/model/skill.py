"""The typed record of a skill."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple

from attrs import Attribute, Factory, field, frozen

from skillgen.errors import fault
from skillgen.files.tree import Checked, File
from skillgen.markdown.frontmatter import Frontmatter
from skillgen.model.names import DEVICE_NAMES, ID_RULE, is_id, title_of
from skillgen.model.tool_list import split_tools
from skillgen.yaml.reader import as_flag

PackKind = Literal["core", "stack-pack", "project"]

SKILL_FILE = "SKILL.md"
LAYOUT_KEYS = ("name", "description", "allowed-tools")
"""The frontmatter fields that have attributes of their own, and so never stand in `fields`."""


class Spelling(NamedTuple):
    """How a skill's frontmatter was typed. `source` is the whole file, for a ready-made skill only."""

    head: Frontmatter
    source: bytes | None = None
    body: str = ""
    """What follows `head` in `source`."""
    on_disk: Checked | None = None
    """Stands for `source` in a tree, where the run leaves unchanged skills in their files."""


def _description(text: str | None) -> str | None:
    return (text and text.strip()) or None


def _tools(tools: str | Iterable[str] | None) -> tuple[str, ...] | None:
    return None if tools is None else split_tools(tools)


def _words(words: Iterable[str]) -> tuple[str, ...]:
    return (words,) if isinstance(words, str) else tuple(words)


@frozen(kw_only=True)
class SkillTemplate:
    """A skill, whatever it was read from. `content` is the body alone; `fields` is the other frontmatter."""

    id: str = field()
    name: str = Factory(lambda self: title_of(self.id), takes_self=True)
    source: PackKind = "project"
    source_pack_id: str = "project"
    content: str = ""
    description: str | None = field(default=None, converter=_description)
    allowed_tools: tuple[str, ...] | None = field(default=None, converter=_tools)
    auto_load_triggers: tuple[str, ...] = field(default=(), converter=_words)
    preloaded_by: tuple[str, ...] = field(default=(), converter=_words)
    required: bool = False
    fields: Mapping[str, Any] = field(factory=dict, hash=False)
    resources: Mapping[str, File] = field(factory=dict, hash=False)
    path: str | None = field(default=None, eq=False)
    spelling: Spelling | None = field(default=None, eq=False, repr=False)

    @id.validator
    def _check(self, _: "Attribute[str]", value: str) -> None:
        if not is_id(value):
            raise fault(self.path, 1, f'"{value}" is not a valid skill id', ID_RULE)
        if value in DEVICE_NAMES:
            raise fault(self.path, 1, f'Windows cannot hold a folder named "{value}"', "rename the skill")
        if not self.fields.keys().isdisjoint(LAYOUT_KEYS):
            cause = f"{', '.join(LAYOUT_KEYS)} cannot stand among the other fields of {value}"
            raise fault(self.path, 1, cause, "set them at the top level")

    @property
    def ready_made(self) -> bool:
        """Whether it was a finished SKILL.md, whose body has its own heading and is never templated."""
        return self.spelling is not None and self.spelling.source is not None

    @property
    def model_invocable(self) -> bool:
        return not as_flag(self.fields.get("disable-model-invocation"))

    def line(self, key: str) -> int:
        """The line of a frontmatter field in `path`, for messages."""
        return (self.spelling and self.spelling.head.values.line(key)) or 1
