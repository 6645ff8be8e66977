"""What the catalogue knows of a skill, before and after its body is read."""

from collections.abc import Mapping

from attrs import frozen

from skillgen.commands.search.terms import triggers_of
from skillgen.emitter.describe import describe
from skillgen.files.tree import File
from skillgen.model.skill import SkillTemplate


@frozen
class SkillEntry:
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


@frozen
class LoadedSkill:
    entry: SkillEntry
    body: str
    files: Mapping[str, File]


def entry_of(skill: SkillTemplate) -> SkillEntry:
    return SkillEntry(
        name=skill.id,
        description=describe(skill),
        triggers=triggers_of(skill),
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
