"""Finds the fields that limit a skill, and the agents that will not obey them."""

from collections.abc import Iterator, Mapping

from skillgen.errors import Problem
from skillgen.model.skill import SkillTemplate
from skillgen.model.targets import LIMITING_FIELDS, TARGETS, Target
from skillgen.yaml.reader import as_flag, is_null

_NAMED = 5


def limiting_fields(skill: SkillTemplate) -> list[str]:
    return [
        key
        for key, value in skill.fields.items()
        if key in LIMITING_FIELDS
        and not is_null(value)
        and value != ""
        and LIMITING_FIELDS[key] in (None, as_flag(value))
    ]


def ignored_limits(target: Target, skills: Mapping[str, list[str]]) -> Iterator[Problem]:
    """One warning for each field. `skills` has the ids of the folder's skills that it limits."""
    # "agents" stands for no agent in particular.
    readers = [TARGETS[name] for name in (target.name, *target.also_for) if name != "agents"]
    for key, ids in skills.items():
        if names := [reader.name for reader in readers if key not in reader.honours]:
            shown = ", ".join(ids[:_NAMED]) + (f" and {len(ids) - _NAMED} more" if len(ids) > _NAMED else "")
            cause = f'"{key}" is ignored by {", ".join(names)}, so it does not limit {shown} there'
            yield Problem(None, None, cause, "exclude a skill that is not safe without it")
