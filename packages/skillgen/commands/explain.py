"""`explain`: where each part of a skill came from."""

from collections.abc import Iterator
from typing import Unpack

from attrs import evolve, frozen

from skillgen.commands.absent_skill import absent_skill
from skillgen.errors import Problem
from skillgen.markdown.outline import label, outline
from skillgen.model.skill import ATTRIBUTES, Credit, SkillTemplate
from skillgen.request import Options, make_request
from skillgen.run import open_run

_KINDS = ("field", "section", "file")


@frozen
class Explanation:
    id: str
    pack: str
    path: str
    parts: tuple[Credit, ...]
    warnings: tuple[Problem, ...]


def explain(skill_id: str, **options: Unpack[Options]) -> Explanation:
    """Which pack and file each field, section and resource of a skill came from."""
    options["skills"] = [skill_id]
    with open_run(make_request(options)) as run:
        loaded = run.load()
        if not (found := list(run.resolve(loaded))):
            raise absent_skill(skill_id, loaded, " or ".join(it.name for it in run.folders.values()))
    skill, pack, shown = found[0].skill, found[0].pack.name, run.sources.shown
    history = {(credit.kind, credit.name): [credit] for credit in _as_defined(skill, pack)}
    for credit in found[0].credits:
        part = credit.kind, credit.name
        kept = history.get(part, []) if credit.action in ("appended", "changed") else []
        history[part] = [*kept, credit]
    parts = [evolve(credit, path=shown(credit.path)) for credits in history.values() for credit in credits]
    parts.sort(key=lambda credit: _KINDS.index(credit.kind))
    return Explanation(skill_id, pack, shown(str(skill.path)), tuple(parts), run.warnings)


def _as_defined(skill: SkillTemplate, pack: str) -> Iterator[Credit]:
    """Every part of the finished skill, credited to the pack that defines the skill."""
    path, body = str(skill.path), outline(skill.content, skill.path)
    fields = [key for key, name in ATTRIBUTES.items() if getattr(skill, name) or key == "description"]
    for key in (*fields, *skill.fields):
        yield Credit("field", key, "defined", pack, path)
    if body.text.strip():
        yield Credit("section", "", "defined", pack, path)
    for trail in body.walk():
        yield Credit("section", label(trail), "defined", pack, path)
    for name, file in skill.resources.items():
        yield Credit("file", name, "defined", pack, file.stored_at or path)
