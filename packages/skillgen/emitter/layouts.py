"""Renders a typed skill through the Jinja layout of its target."""

import os
from functools import cache

from jinja2 import Environment, StrictUndefined, Template

import skillgen_templates
from skillgen.emitter.format_field import block_lines, quoted_description, template_field, tools_value
from skillgen.files.read import read_text
from skillgen.model.skill import SkillTemplate
from skillgen.model.targets import Target
from skillgen.yaml.writer import scalar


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
        fields=[template_field(key, value, head, target) for key, value in skill.fields.items()],
        title=" ".join(skill.name.split()),
        body=skill.content.strip("\n"),
    )
