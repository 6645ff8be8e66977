"""The frontmatter that each target reads. That of a ready-made skill stays as typed wherever it can."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from attrs import evolve

from skillgen.errors import Problem, Remark, Report, fault, first_few
from skillgen.limits import COMPATIBILITY_CHARS, MIB
from skillgen.markdown.frontmatter import Frontmatter
from skillgen.markdown.text import on_one_line
from skillgen.model.output import Output
from skillgen.model.skill import SPEC_KEYS, SkillTemplate, split_tools
from skillgen.model.targets import LIMITING_FIELDS, Target, target_named
from skillgen.yaml.reader import Plain, as_flag, is_null
from skillgen.yaml.writer import as_meant, entry, fits_block, quoted, reads_as_text, scalar

_UPLOAD_BYTES = 30 * MIB
_NOT_ALLOWED = "which an upload to claude.ai (the strict target) does not allow"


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
        return (typed == skill.id or (head.keeps_name and not target.spec_fields_only)) and is_text(typed)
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
        is_any_form = target.layout == "v4" or (head.is_verbatim and not target.spec_fields_only)
        readable = is_any_form or (bool(tools) and typed == " ".join(tools))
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


def with_spec_types(skill: SkillTemplate) -> SkillTemplate:
    """ADK raises on a `compatibility` that is a list, or a `metadata` that is no mapping."""
    if skill.spelling and skill.spelling.head.is_verbatim:
        return skill
    fields = dict(skill.fields)
    wrong = [key for key in SPEC_KEYS if key in fields and not _is_right(key, fields[key])]
    for key in wrong:
        if is_null(fields[key]):
            del fields[key]
        else:
            fields[key] = {key: as_text(fields[key])} if key == "metadata" else as_text(fields[key])
    return evolve(skill, fields=fields) if wrong else skill


def refused_by_sdks(skill: SkillTemplate, head: Frontmatter) -> list[str]:
    """The keys that a verbatim skill keeps in a form that ADK or Agent Framework cannot load."""
    keys = [key for key in SPEC_KEYS if key in skill.fields and not _is_right(key, skill.fields[key])]
    if isinstance(head.values.get("allowed-tools"), list):
        keys.append("allowed-tools")
    return ["name", *keys] if head.keeps_name else keys


def _is_right(key: str, value: Any) -> bool:
    return isinstance(value, dict) if key == "metadata" else is_text(value)


def is_text(value: Any) -> bool:
    return isinstance(value, str) and (not isinstance(value, Plain) or reads_as_text(value))


def as_text(value: Any) -> str:
    """The text as typed for a scalar or a `[list]`, and JSON for anything deeper."""
    if isinstance(value, str):
        return str(value)
    spelled = entry("x", value).removeprefix("x: ")
    return json.dumps(value, ensure_ascii=False) if "\n" in spelled else spelled


def fit_to_spec(skill: SkillTemplate, description: str) -> SkillTemplate:
    report = Report()

    def refuse(key: str, cause: str, remedy: str) -> None:
        fix = f"{remedy}, in an overlay if the skill is not yours; or leave the skill out with --exclude"
        report.error(skill.path, skill.line(key), f"{cause}, {_NOT_ALLOWED}", fix)

    fields: dict[str, Any] = {}
    limiting = list(limiting_fields(skill))
    given = skill.fields.get("metadata")
    metadata = {key: as_text(value) for key, value in given.items()} if isinstance(given, dict) else {}
    for key, value in skill.fields.items():
        if is_null(value) or (key == "metadata" and isinstance(value, dict)):
            continue
        if key in limiting:
            refuse(key, f'"{key}" limits the skill and is not in the spec', "remove the field")
        elif key in ("license", "compatibility"):
            fields[key] = as_text(value)
        elif metadata.setdefault(key, as_text(value)) != as_text(value):
            refuse(key, f'"{key}" is both a field and a key of "metadata"', "remove one")
    if len(fields.get("compatibility", "")) > COMPATIBILITY_CHARS:
        refuse("compatibility", f'"compatibility" is over {COMPATIBILITY_CHARS} characters', "shorten it")
    if "<" in description or ">" in description:
        refuse("description", 'the description holds "<" or ">"', "reword it")
    if "claude" in skill.id or "anthropic" in skill.id:
        cause = f'the name holds "claude" or "anthropic", {_NOT_ALLOWED}'
        report.error(skill.path, skill.line("name"), cause, "rename it, or leave it out with --exclude")
    if len(skill.content) + sum(file.size for file in skill.resources.values()) >= _UPLOAD_BYTES:
        refuse("name", "the skill's files reach 30 MB", "replace the large ones")
    report.raise_errors()
    return evolve(skill, fields=fields | ({"metadata": metadata} if metadata else {}))


def limiting_fields(skill: SkillTemplate) -> list[str]:
    return [
        key
        for key, value in skill.fields.items()
        if key in LIMITING_FIELDS
        and not is_null(value)
        and value != ""
        and LIMITING_FIELDS[key] in (None, as_flag(value))
    ]


def ignored_limits(output: Output) -> Iterator[Problem]:
    """One remark for each field that limits some skill of the folder."""
    target = output.target
    skills: dict[str, list[str]] = {}
    for skill_id, skill in output.skills.items():
        for key in skill.limits:
            skills.setdefault(key, []).append(skill_id)
    # "agents" stands for no agent in particular.
    readers = [target_named(name) for name in (target.name, *target.also_for) if name != "agents"]
    for key, ids in skills.items():
        if names := [reader.name for reader in readers if key not in reader.honours]:
            cause = partial(_is_ignored, key, names)
            fix = "exclude a skill that is not safe without it"
            yield Remark(None, None, cause(ids), fix).about(ids, cause)


def _is_ignored(key: str, agents: Sequence[str], ids: Sequence[str]) -> str:
    return f'"{key}" is ignored by {", ".join(agents)}, so it does not limit {first_few(ids)} there'
