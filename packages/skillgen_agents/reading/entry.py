"""What the catalogue knows of a skill, before and after its body is read."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from skillgen.emitter.describe import describe
from skillgen.files.tree import File
from skillgen.model.skill import SkillTemplate

# Not in the Agent Skills spec, but common in public skills, and written to be searched.
_KEYWORD_FIELDS = ("triggers", "trigger_patterns", "tags", "keywords")


class SkillEntry(NamedTuple):
    """A skill's metadata."""

    name: str
    description: str
    triggers: tuple[str, ...]
    roles: tuple[str, ...]
    allowed_tools: tuple[str, ...]
    model_invocable: bool
    source: str
    """The pack that it came from, or "folder" where no manifest tells."""
    path: str | None
    """Its folder. None for a skill that exists only in memory."""


class LoadedSkill(NamedTuple):
    entry: SkillEntry
    body: str
    files: Mapping[str, File]


def entry_of(skill: SkillTemplate) -> SkillEntry:
    return SkillEntry(
        name=skill.id,
        description=describe(skill),
        triggers=(*skill.auto_load_triggers, *keywords_in(skill.fields)),
        roles=skill.preloaded_by,
        allowed_tools=skill.allowed_tools or (),
        model_invocable=skill.model_invocable,
        source=skill.source_pack_id,
        path=None,
    )


def load_record(skill: SkillTemplate) -> LoadedSkill:
    """The skill as it would be read back after `emit`."""
    heading = "" if skill.ready_made else f"# {skill.name}\n\n"
    return LoadedSkill(entry_of(skill), (heading + skill.content.lstrip("\n")).rstrip(), skill.resources)


def keywords_in(fields: Mapping[str, Any]) -> tuple[str, ...]:
    keywords: list[str] = []
    for key in _KEYWORD_FIELDS:
        if value := fields.get(key):
            words = value.split(",") if isinstance(value, str) else value
            if isinstance(words, list | tuple):
                keywords += (word.strip() for word in words if isinstance(word, str) and word.strip())
    return tuple(keywords)
