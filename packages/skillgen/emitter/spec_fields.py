"""Gives the spec's own fields the types that its loaders insist on."""

import json
from typing import Any

from attrs import evolve

from skillgen.model.fields import SPEC_KEYS
from skillgen.model.skill import SkillTemplate
from skillgen.yaml.reader import Plain, is_null
from skillgen.yaml.writer import entry, reads_as_text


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
