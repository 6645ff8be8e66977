"""Formats single frontmatter fields for a target."""

from typing import Any

from skillgen.emitter.describe import on_one_line
from skillgen.errors import fault
from skillgen.model.skill import SkillTemplate
from skillgen.model.targets import Target
from skillgen.model.tool_list import split_tools
from skillgen.yaml.writer import fits_block, quoted, scalar


def block_lines(description: str, target: Target) -> list[str] | None:
    """The lines of a `|` block; None where the description must be quoted instead."""
    # A block adds a newline, which counts against the limit.
    fits = target.layout == "v4" and fits_block(description) and len(description) != target.description_limit
    return description.split("\n") if fits else None


def quoted_description(description: str, target: Target) -> str:
    return quoted(description if target.layout == "v4" else on_one_line(description))


def tools_value(skill: SkillTemplate, target: Target) -> str | None:
    if not skill.allowed_tools:
        return None
    joined = (", " if target.layout == "v4" else " ").join(skill.allowed_tools)
    if split_tools(joined) != skill.allowed_tools:
        cause = 'a tool in "allowed-tools" has an unmatched parenthesis'
        raise fault(skill.path, skill.line("allowed-tools"), cause, "close it")
    return scalar(joined)


def is_readable(typed: str, value: Any, target: Target) -> bool:
    """Whether the target reads a field as it was typed."""
    return "---" not in typed and not (
        target.spec_fields_only and (getattr(value, "flow", False) or "!!" in typed)
    )
