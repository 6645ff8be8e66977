"""Renders a typed skill through the Jinja layout of its target."""

import os
import textwrap
from functools import cache
from typing import Any

from jinja2 import Environment, StrictUndefined, Template

import skillgen_templates
from skillgen.emitter.frontmatter import block_lines, is_readable, quoted_description, tools_value
from skillgen.errors import SkillgenError
from skillgen.files.read import read_text
from skillgen.markdown.frontmatter import Frontmatter
from skillgen.model.skill import SkillTemplate
from skillgen.model.targets import Target
from skillgen.yaml.reader import Map, read_yaml
from skillgen.yaml.writer import as_meant, entry, scalar


@cache
def _layout(name: str) -> Template:
    path = os.path.join(os.path.dirname(skillgen_templates.__file__), "layouts", f"{name}.md.jinja")
    return Environment(trim_blocks=True, undefined=StrictUndefined).from_string(read_text(path))


def lay_out(skill: SkillTemplate, description: str, target: Target) -> str:
    head = skill.spelling.head if skill.spelling else None
    lines = block_lines(description, target)
    return _layout(target.layout).render(
        name=scalar(skill.id),
        description_lines=lines,
        description=lines or quoted_description(description, target),
        tools=tools_value(skill, target),
        fields=[_field(key, value, head, target) for key, value in skill.fields.items()],
        title=" ".join(skill.name.split()),
        body=skill.content.strip("\n"),
    )


def _field(key: str, value: Any, head: Frontmatter | None, target: Target) -> str:
    """As its author typed it, if no variable or overlay has changed it."""
    for owner in (head.values, head.values.get("extra")) if head else ():
        if head and isinstance(owner, Map) and key in owner.spans and not head.values.aliased:
            _, start, end = owner.spans[key]
            margin = head.text[head.text.rfind("\n", 0, start) + 1 : start]
            typed = textwrap.dedent(margin + head.text[start:end]).rstrip("\n")
            typed = typed.replace("{% raw %}", "").replace("{% endraw %}", "")
            if is_readable(typed, owner[key], target) and _reads_back(typed, key, value):
                return typed
    return entry(key, value)


def _reads_back(typed: str, key: str, value: Any) -> bool:
    if typed[:1].isspace() or typed.startswith("{"):
        return False
    try:
        return bool(as_meant(read_yaml(typed + "\n", "")) == as_meant({key: value}))
    except SkillgenError:
        return False
