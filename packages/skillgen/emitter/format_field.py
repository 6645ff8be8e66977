"""Formats single frontmatter fields for a target."""

import textwrap
from typing import Any

from skillgen.emitter.describe import on_one_line
from skillgen.errors import SkillgenError, fault
from skillgen.markdown.frontmatter import Frontmatter
from skillgen.model.skill import SkillTemplate
from skillgen.model.targets import Target
from skillgen.model.tool_list import split_tools
from skillgen.yaml.reader import Map, read_yaml
from skillgen.yaml.writer import entry, fits_block, quoted, scalar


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


def template_field(key: str, value: Any, head: Frontmatter | None, target: Target) -> str:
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
    try:
        return (
            not typed[:1].isspace()
            and not typed.startswith("{")
            and _same(read_yaml(typed + "\n", ""), key, value)
        )
    except SkillgenError:
        return False


def _same(read: Any, key: str, value: Any) -> bool:
    """Compares the YAML that each value gives, since `1.10` and `"1.10"` are equal as text."""
    return isinstance(read, Map) and list(read) == [key] and entry(key, read[key]) == entry(key, value)
