"""Fits a skill to the spec's six fields and claude.ai's upload rules, or refuses it."""

from typing import Any

from attrs import evolve

from skillgen.emitter.limiting_fields import limiting_fields
from skillgen.emitter.spec_fields import as_text
from skillgen.errors import Report
from skillgen.limits import COMPATIBILITY_CHARS, MIB
from skillgen.model.skill import SkillTemplate
from skillgen.yaml.reader import is_null

_UPLOAD_BYTES = 30 * MIB
_NOT_ALLOWED = "which an upload to claude.ai (the strict target) does not allow"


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
