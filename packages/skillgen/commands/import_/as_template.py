"""Turns a SKILL.md in the v4 layout back into a template. Whether it renders the same is proved elsewhere."""

import copy
import re
import textwrap
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from skillgen.emitter.format_field import block_lines
from skillgen.errors import SkillgenError
from skillgen.markdown.frontmatter import Frontmatter
from skillgen.markdown.text import OPENING_TITLE
from skillgen.model.fields import CLAUDE_KEYS, SPEC_KEYS, typed_value
from skillgen.model.names import title_of
from skillgen.model.skill import SkillTemplate
from skillgen.model.targets import DEFAULT_TARGET
from skillgen.templating.literal import literal
from skillgen.yaml.reader import Items, read_yaml
from skillgen.yaml.writer import entry

_TITLE = re.compile(r"\n# (\S.*)\n(?:\n|\Z)")


def hint_lines(triggers: Sequence[str], roles: Sequence[str]) -> list[str]:
    """The two fields that no layout carries."""
    hints = {"auto-load-triggers": triggers, "preloaded-by": roles}
    return [entry(key, _flow(words)) for key, words in hints.items() if words]


def as_template(skill: SkillTemplate, triggers: Sequence[str], roles: Sequence[str]) -> str | None:
    """None for a file that is plainly in another layout."""
    head = skill.spelling.head if skill.spelling else None
    title = _TITLE.match(skill.content)
    if not (head and title and skill.description):
        return None
    opening = "|\n" if block_lines(skill.description, DEFAULT_TARGET) else '"'
    if not head.text.partition("\n")[2].startswith(f"description: {opening}"):
        return None
    body, description = skill.content[title.end() :], literal(skill.description)
    lines = []
    if title[1] != title_of(skill.id) or OPENING_TITLE.match(body):
        lines.append(entry("title", literal(title[1])))
    if block := block_lines(description, DEFAULT_TARGET):
        lines += ["description: |", *(f"  {line}" if line else "" for line in block)]
    else:
        lines.append(entry("description", description))
    if skill.allowed_tools:
        lines.append(entry("allowed-tools", _flow([literal(tool) for tool in skill.allowed_tools])))
    lines += hint_lines([literal(word) for word in triggers], [literal(word) for word in roles])
    return "\n".join(["---", *lines, *_other_fields(skill, head), "---", literal(body)])


def _other_fields(skill: SkillTemplate, head: Frontmatter) -> list[str]:
    """`extra:` holds the whole run from the first unknown field to the last, since their order is kept."""
    spelled = [_spelled(key, value, head) for key, value in skill.fields.items()]
    unknown = [place for place, item in enumerate(skill.fields.items()) if not _is_known(*item)]
    if unknown:
        run = slice(unknown[0], unknown[-1] + 1)
        spelled[run] = ["extra:", *(textwrap.indent(text, "  ") for text in spelled[run])]
    return spelled


def _is_known(key: str, value: Any) -> bool:
    """Whether a template takes the field at its top level, and hands it on unchanged."""
    try:
        return key in (*SPEC_KEYS, *CLAUDE_KEYS) and typed_value(key, value, "", None) is value
    except SkillgenError:
        return False


def _spelled(key: str, value: Any, head: Frontmatter) -> str:
    """As it was typed, where that still reads right once its tags are wrapped."""
    escaped = _escaped(value)
    _, start, end = head.values.spans.get(key, (0, 0, 0))
    typed = literal(head.text[start:end].rstrip("\n"))
    with suppress(SkillgenError):
        if read_yaml(f"{typed}\n", "") == {key: escaped}:
            return typed
    return entry(key, escaped)


def _escaped(value: Any) -> Any:
    if isinstance(value, str):
        return literal(value)
    escaped = copy.copy(value)
    for key in value if isinstance(value, dict) else range(len(value)):
        escaped[key] = _escaped(value[key])
    return escaped


def _flow(words: Sequence[str]) -> Items:
    items = Items(flow=True)
    items += words
    return items
