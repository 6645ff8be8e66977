"""The last resort: the whole skill as a ready-made one in the project's pack."""

import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from attrs import evolve

from skillgen.commands.adopt.candidates import Candidate
from skillgen.commands.adopt.parsed_skill import TOOLS, WantedSkill
from skillgen.commands.adopt.source_head import changed_head
from skillgen.commands.adopt.verify import Verifier, files_for
from skillgen.files.tree import File
from skillgen.loader.drafts import NO_FRONTMATTER
from skillgen.markdown.frontmatter import split
from skillgen.model.skill import LAYOUT_KEYS, SKILL_FILE, SkillTemplate, Spelling
from skillgen.model.targets import DEFAULT_TARGET


class Unseen(NamedTuple):
    """What a skill has that no SKILL.md shows."""

    triggers: tuple[str, ...] = ()
    roles: tuple[str, ...] = ()
    required: bool = False

    @classmethod
    def of(cls, skill: SkillTemplate) -> "Unseen":
        return cls(skill.auto_load_triggers, skill.preloaded_by, skill.required)


def overrides(
    skill_id: str, wanted: WantedSkill, unseen: Unseen, verifier: Verifier, is_foreign: bool = False
) -> Iterator[Candidate]:
    own_skills, own_overlays = verifier.own(skill_id)
    own = next((draft for draft in own_skills if not (draft.templated or is_foreign)), None)
    folder = verifier.inside(os.path.dirname(own.path)) if own else f"skills/{skill_id}"
    page = verifier.inside(own.path) if own else f"{folder}/{SKILL_FILE}"
    files = {f"{folder}/{name}": file for name, file in wanted.resources.items()}
    files[page] = _page(skill_id, evolve(wanted, head=own.head) if own else wanted)
    old_skill, old_overlay = verifier.own_files(own_skills), verifier.own_files(own_overlays)
    retired = [name for name in old_skill if name not in files or not own]
    how: Any = "source" if own else "override"
    yield Candidate(how, files | old_overlay, tuple(retired))
    # A ready-made skill would print these as fields; set by an overlay, they stay out of its text.
    keys = ("auto-load-triggers", "preloaded-by", "required")
    if entries := {key: value for key, value in zip(keys, unseen, strict=True) if value}:
        files[f"overlays/{skill_id}.md"] = File(changed_head(NO_FRONTMATTER, entries).encode())
    yield Candidate(how, files, (*retired, *old_overlay))


def _page(skill_id: str, wanted: WantedSkill) -> File:
    head = split(changed_head(wanted.head or NO_FRONTMATTER, {}, wanted.comments), SKILL_FILE).head
    record = SkillTemplate(
        id=skill_id,
        content=wanted.body,
        description=wanted.fields.get("description"),
        allowed_tools=wanted.fields.get(TOOLS),
        fields={key: value for key, value in wanted.fields.items() if key not in LAYOUT_KEYS},
        spelling=Spelling(head, b""),
    )
    return files_for(record, DEFAULT_TARGET)[SKILL_FILE]
