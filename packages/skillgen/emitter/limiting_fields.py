"""Finds the fields that limit a skill, and the agents that will not obey them."""

from collections.abc import Iterator, Mapping

from skillgen.errors import Problem, first_few
from skillgen.model.skill import SkillTemplate
from skillgen.model.targets import LIMITING_FIELDS, TARGETS, Target
from skillgen.yaml.reader import as_flag, is_null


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
            cause = f'"{key}" is ignored by {", ".join(names)}, so it does not limit {first_few(ids)} there'
            yield Problem(None, None, cause, "exclude a skill that is not safe without it")
