"""Spells frontmatter for a target. That of a ready-made skill stays as typed wherever it can."""

import re
from typing import Any

from skillgen.emitter.fields import is_text
from skillgen.errors import fault
from skillgen.markdown.frontmatter import Frontmatter
from skillgen.markdown.text import on_one_line
from skillgen.model.skill import SkillTemplate, split_tools
from skillgen.model.targets import Target
from skillgen.yaml.reader import is_null
from skillgen.yaml.writer import as_meant, entry, fits_block, quoted, scalar


def ready_made_frontmatter(skill: SkillTemplate, head: Frontmatter, description: str, target: Target) -> str:
    values = head.values
    tools = ["allowed-tools"] if skill.allowed_tools else []
    keys = dict.fromkeys(["name", "description", *values, *tools, *skill.fields])
    stale = [key for key in keys if not _can_stay(key, skill, head, description, target)]
    is_unreadable = values.ambiguous or (target.spec_fields_only and (values.flow or values.aliased))
    if not (stale or is_unreadable or "---" in head.text):
        return str(head)
    is_one_key_a_line = all(
        not start or head.text[start - 1] == "\n" for _, start, _ in values.spans.values()
    )
    if values.flow or values.aliased or not is_one_key_a_line:
        return f"---\n{''.join(_formatted(key, skill, description, target) for key in keys)}---\n"
    new = {key: _formatted(key, skill, description, target) for key in stale}
    pieces = [] if "name" in values else [new.pop("name")]
    position = 0
    if "description" not in values and "name" not in values:
        pieces.append(new.pop("description"))
    for key, (_, start, end) in values.spans.items():
        end = head.text.find("\n", end - 1) + 1
        pieces += [head.text[position:start], new.pop(key, head.text[start:end])]
        if key == "name" and "description" not in values:
            pieces.append(new.pop("description"))
        position = end
    text = "".join([*pieces, head.text[position:], *new.values()])
    # Claude Code ends the frontmatter at any "---". Values are escaped already, so only comments change.
    return (head.opening or "---\n") + re.sub("-{3,}", "--", text) + (head.closing or "---\n\n")


def _can_stay(key: str, skill: SkillTemplate, head: Frontmatter, description: str, target: Target) -> bool:
    """Whether the field, as it was typed, still has the right value in a form that the target reads."""
    if key not in head.values:
        return False
    typed = head.values[key]
    _, start, end = head.values.spans.get(key, (0, 0, 0))
    if not is_readable(head.text[start:end], typed, target):
        return False
    if key == "name":
        return typed == skill.id and is_text(typed)
    if key == "description":
        # A block's line breaks can take it over the limit when its words alone fit.
        too_long = len(typed) > target.description_limit and not target.survives_long_description
        return is_text(typed) and typed.strip() == description and not too_long
    if key == "allowed-tools":
        tools = (
            ()
            if is_null(typed)
            else split_tools(typed if isinstance(typed, str) else [t for t in typed if not is_null(t)])
        )
        readable = target.layout == "v4" or (bool(tools) and typed == " ".join(tools))
        return readable and tools == (skill.allowed_tools or ())
    value = skill.fields.get(key)
    return value is typed or (key in skill.fields and as_meant(value) == as_meant(typed))


def _formatted(key: str, skill: SkillTemplate, description: str, target: Target) -> str:
    """The field's lines; none for a field that is gone."""
    if key == "name":
        return entry(key, skill.id) + "\n"
    if key == "description":
        lines = block_lines(description, target) if "\n" in description else None
        if lines:
            return "description: |\n" + "".join(f"  {line}\n" if line else "\n" for line in lines)
        return f"description: {quoted_description(description, target)}\n"
    if key == "allowed-tools":
        tools = tools_value(skill, target)
        return f"allowed-tools: {tools}\n" if tools else ""
    return entry(key, skill.fields[key]) + "\n" if key in skill.fields else ""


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
