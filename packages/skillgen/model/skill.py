"""The typed record of a skill, and the frontmatter keys that fill it."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from attrs import Attribute, Factory, field, frozen

from skillgen.errors import fault
from skillgen.files.tree import File
from skillgen.markdown.frontmatter import Frontmatter
from skillgen.model.names import DEVICE_NAMES, ID_RULE, is_id, title_of
from skillgen.yaml.reader import Plain, as_flag, is_null

# A space before "(" stays inside the tool: splitting "Bash (git:*)" would grant all of Bash.
_PIECES = re.compile(r"[ \t]*+\(|\)|[^\s,()]+|\s+|,")

PackKind = Literal["core", "stack-pack", "project"]

SKILL_FILE = "SKILL.md"
POLICY_FILE = "agents/openai.yaml"
"""Where Codex reads whether it may start a skill by itself."""
LAYOUT_KEYS = ("name", "description", "allowed-tools")
"""The frontmatter fields that have attributes of their own, and so never stand in `fields`."""

SPEC_KEYS = ("license", "compatibility", "metadata")
FLAG_KEYS = ("disable-model-invocation", "user-invocable", "background")
CLAUDE_KEYS = (
    *FLAG_KEYS,
    *("when_to_use", "argument-hint", "arguments", "disallowed-tools", "model", "effort"),
    *("context", "agent", "hooks", "paths", "shell"),
)
ATTRIBUTES = {
    "title": "name",
    "description": "description",
    "allowed-tools": "allowed_tools",
    "auto-load-triggers": "auto_load_triggers",
    "preloaded-by": "preloaded_by",
    "required": "required",
}

Action = Literal["defined", "added", "appended", "changed", "replaced", "removed"]


def split_tools(value: str | Iterable[str]) -> tuple[str, ...]:
    """Splits at commas and spaces, except inside parentheses."""
    return _split((value,) if isinstance(value, str) else tuple(value))


# Most skills of a pack grant the same few tools.
@lru_cache(maxsize=256)
def _split(texts: tuple[str, ...]) -> tuple[str, ...]:
    tools = []
    # YAML has already cut `[Bash(a, b)]` at its comma.
    joined = ", ".join(texts)
    for text in [joined] if joined.count("(") == joined.count(")") else texts:
        depth = start = 0
        for piece in _PIECES.finditer(text):
            last = piece[0][-1]
            if last in "()":
                depth = depth + 1 if last == "(" else max(depth - 1, 0)
            elif not depth and (last == "," or last.isspace()):
                tools.append(text[start : piece.start()])
                start = piece.end()
        tools.append(text[start:])
    return tuple(filter(None, map(str.strip, tools)))


class Spelling(NamedTuple):
    """How a skill's frontmatter was typed. `source` is the whole file, for a ready-made skill only."""

    head: Frontmatter
    source: bytes | None = None
    body: str = ""
    """What follows `head` in `source`."""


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
    paths: Mapping[tuple[str, str], str] | None = field(factory=dict, eq=False, repr=False)
    """As in `Draft.paths`. None if its author decides every byte, so that no path is written anew."""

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


def typed_value(key: str, value: Any, path: str, line: int | None) -> Any:
    """A frontmatter value checked and converted for its key. Null stays None."""
    if is_null(value):
        return None
    if key == "required" or key in FLAG_KEYS:
        if (flag := as_flag(value)) is None:
            raise fault(path, line, f'"{key}" must be true or false, not "{value}"', "write true or false")
        # A flag that came from a variable was quoted, and must not reach clients as a string.
        return flag if key == "required" else value if isinstance(value, Plain) else Plain(str(flag).lower())
    if key in ("title", "description"):
        if not isinstance(value, str):
            raise fault(path, line, f'"{key}" must be text', "put the value in quotes")
        return " ".join(value.split()) if key == "title" else str(value)
    if key == "allowed-tools":
        return split_tools(text_list(key, value, path, line))
    if key in ATTRIBUTES:
        words = value.split(",") if isinstance(value, str) else text_list(key, value, path, line)
        return tuple(filter(None, map(str.strip, words)))
    return value


def text_list(key: str, value: Any, path: str, line: int | None) -> list[str]:
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in items):
        fix = 'write it as [one, two], and quote an item that holds ": "'
        raise fault(path, line, f'"{key}" must be text or a list of text', fix)
    return [str(item) for item in items if not is_null(item)]


@frozen
class Credit:
    kind: Literal["field", "section", "file"]
    name: str
    """A frontmatter key, headings joined by " > " (empty for the text before any), or a resource's path."""
    action: Action
    pack: str
    path: str
