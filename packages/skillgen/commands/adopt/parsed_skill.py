"""A finished SKILL.md as values that can be compared, whichever way its fields were spelled."""

import re
from typing import Any

from attrs import frozen

from skillgen.emitter.describe import on_one_line
from skillgen.files.read import decode
from skillgen.files.tree import Tree
from skillgen.markdown.frontmatter import Frontmatter, split
from skillgen.model.fields import typed_value
from skillgen.model.skill import SkillTemplate
from skillgen.yaml.reader import is_null

TOOLS = "allowed-tools"
CLASH: Any = object()


@frozen
class ParsedSkill:
    head: Frontmatter
    fields: dict[str, Any]
    body: str


@frozen
class WantedSkill:
    """What a skill should become."""

    fields: dict[str, Any]
    body: str
    resources: Tree
    comments: tuple[str, ...] = ()
    """What the user wrote in the frontmatter that is no field."""
    head: Frontmatter | None = None
    """How the user spelled the frontmatter."""


def read_page(data: bytes, path: str) -> ParsedSkill:
    head, body, _, _ = split(decode(data, path), path)
    fields = dict(head.values)
    for key in fields.keys() & {"description", TOOLS}:
        fields[key] = typed_value(key, fields[key], path, head.values.line(key)) or None
    if fields.get("description"):
        fields["description"] = fields["description"].strip() or None
    return ParsedSkill(head, given(fields), body)


def fields_of(skill: SkillTemplate) -> dict[str, Any]:
    return given({"description": skill.description, TOOLS: skill.allowed_tools or None, **skill.fields})


def body_of(skill: SkillTemplate) -> str:
    """What follows the frontmatter, which is the same for every target."""
    if skill.ready_made:
        return skill.content
    return f"\n# {skill.name}\n" + (f"\n{skill.content}" if skill.content else "")


def given(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if not is_null(value)}


def same_value(key: str, one: Any, other: Any) -> bool:
    if key == TOOLS:
        return set(one or ()) == set(other or ())
    if key == "description" and one and other:
        return on_one_line(one) == on_one_line(other)
    return bool(one == other)


def merge_value(key: str, base: Any, mine: Any, theirs: Any) -> Any:
    """A three-way merge of one field, in which None is a field not given. May give CLASH."""
    if key == TOOLS:
        base, mine = base or (), mine or ()
        kept = (tool for tool in theirs or () if tool in mine or tool not in base)
        return tuple(dict.fromkeys([*kept, *(tool for tool in mine if tool not in base)])) or None
    if base == mine:
        return theirs
    if isinstance(mine, dict) and isinstance(base or {}, dict) and isinstance(theirs or {}, dict):
        sides = base or {}, mine, theirs or {}
        merged = {name: merge_value("", *(side.get(name) for side in sides)) for name in sides[2] | mine}
        given = {name: value for name, value in merged.items() if value is not None}
        return CLASH if any(value is CLASH for value in merged.values()) else given
    return mine if same_value(key, theirs, base) or same_value(key, theirs, mine) else CLASH


def merge_fields(
    base: dict[str, Any], mine: dict[str, Any], into: dict[str, Any], now: dict[str, Any]
) -> dict[str, Any]:
    """`now` is `into` as the copy's target shows it, with a made description or with fields moved."""
    merged = dict(into)
    for key in (key for key in base | mine if base.get(key) != mine.get(key)):
        theirs = now if key == "description" or key not in ("metadata", *into) else into
        merged[key] = merge_value(key, base.get(key), mine.get(key), theirs.get(key))
    return merged


def comments_in(text: str, values: Any) -> list[str]:
    """The YAML comments in a stretch of frontmatter, which reads as `values`."""
    said = " ".join(" ".join(_scalars(values)).split())
    found = []
    for line in text.split("\n"):
        rests = (line[mark.start() :].rstrip() for mark in re.finditer(r"(?<!\S)#", line))
        # A "#" inside a value is followed by that value's words, and perhaps by its closing quote.
        found += [
            rest for rest in rests if " ".join(rest.split()).rstrip("\"']}") not in said or rest == "#"
        ][:1]
    return found


def _scalars(value: Any) -> list[str]:
    if isinstance(value, str):
        return [value]
    return [
        text for item in (value.values() if isinstance(value, dict) else value) for text in _scalars(item)
    ]
