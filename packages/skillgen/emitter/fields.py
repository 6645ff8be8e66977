"""Fits a skill's fields to what a target accepts, and finds those that it will not obey."""

import json
from collections.abc import Iterator
from typing import Any

from attrs import evolve

from skillgen.errors import Problem, Report, first_few
from skillgen.limits import COMPATIBILITY_CHARS, MIB
from skillgen.model.output import Output
from skillgen.model.skill import SPEC_KEYS, SkillTemplate
from skillgen.model.targets import LIMITING_FIELDS, TARGETS
from skillgen.yaml.reader import Plain, as_flag, is_null
from skillgen.yaml.writer import entry, reads_as_text

_UPLOAD_BYTES = 30 * MIB
_NOT_ALLOWED = "which an upload to claude.ai (the strict target) does not allow"


def with_spec_types(skill: SkillTemplate) -> SkillTemplate:
    """ADK raises on a `compatibility` that is a list, or a `metadata` that is no mapping."""
    fields = dict(skill.fields)
    wrong = [key for key in SPEC_KEYS if key in fields and not _is_right(key, fields[key])]
    for key in wrong:
        if is_null(fields[key]):
            del fields[key]
        else:
            fields[key] = {key: as_text(fields[key])} if key == "metadata" else as_text(fields[key])
    return evolve(skill, fields=fields) if wrong else skill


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
    """One warning for each field that limits some skill of the folder."""
    target = output.target
    skills: dict[str, list[str]] = {}
    for skill_id, skill in output.skills.items():
        for key in skill.limits:
            skills.setdefault(key, []).append(skill_id)
    # "agents" stands for no agent in particular.
    readers = [TARGETS[name] for name in (target.name, *target.also_for) if name != "agents"]
    for key, ids in skills.items():
        if names := [reader.name for reader in readers if key not in reader.honours]:
            cause = f'"{key}" is ignored by {", ".join(names)}, so it does not limit {first_few(ids)} there'
            yield Problem(None, None, cause, "exclude a skill that is not safe without it")
