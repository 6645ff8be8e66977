"""Reads skill folders with the generator's own discovery, parser and rules for resources."""

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import cache

from attrs import evolve, frozen

from skillgen.emitter.emit import describe
from skillgen.errors import Report, SkillgenError, fault, slashed
from skillgen.files.tree import File
from skillgen.loader.discovery import Found, find_skills
from skillgen.loader.drafts import read_skill_draft
from skillgen.loader.ready_made import ready_made_record
from skillgen.loader.resources import Bounds, read_resources
from skillgen.manifest import Manifest, read_records
from skillgen.model.skill import SKILL_FILE, SkillTemplate
from skillgen.search import triggers_of

_NO_PACK = "folder"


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


def read_entries(tops: Iterable[str], report: Report) -> list[SkillEntry]:
    """The skills in and below these folders. A skill with a fault is left out and reported."""
    entries: dict[str, SkillEntry] = {}
    manifest_of = cache(lambda folder: manifest_in(folder, report))
    for found in each_found(tops, report):
        try:
            manifest = manifest_of(found.folder.rpartition(os.sep)[0])
            entry = _entry(_record(found), found.folder, manifest)
            if (first := entries.setdefault(entry.name, entry)) is not entry:
                _refuse_if_different(first, entry)
        except SkillgenError as error:
            report.errors += error.problems
    return list(entries.values())


def each_found(tops: Iterable[str], report: Report) -> Iterator[Found]:
    for top in tops:
        with report.collecting():
            yield from find_skills(top, report)


def load_folder(folder: str) -> LoadedSkill:
    """The skill as it is on disk now."""
    found = next(find_skills(folder, Report()), None)
    if not found or found.folder != folder:
        raise fault(folder, None, f"the folder no longer has a {SKILL_FILE}", "open the catalogue again")
    skill = load_record(_record(found))
    # Secrets and links that leave the folder are left out. Neither is a reason to withhold the skill.
    files = read_resources(folder, found.others, Bounds(os.path.realpath(folder)), Report())
    return LoadedSkill(evolve(skill.entry, path=folder), skill.body, files)


def _entry(skill: SkillTemplate, folder: str, manifest: Manifest) -> SkillEntry:
    """With the triggers, roles and pack that `emit` moves from the frontmatter to the manifest."""
    entry = evolve(entry_of(skill), source=_NO_PACK, path=folder)
    if emitted := manifest.get(skill.id):
        triggers = tuple(dict.fromkeys(emitted.triggers + entry.triggers))
        return evolve(entry, triggers=triggers, roles=emitted.roles, source=emitted.pack)
    return entry


def _record(found: Found) -> SkillTemplate:
    """Without its other files, which are listed when the skill is loaded."""
    # Only a symlink is held to the bounds, and a real path costs a call for each folder above.
    is_link = found.is_outside or found.skill_files[0].is_symlink()
    bounds = Bounds(os.path.realpath(found.folder) if is_link else found.folder)
    draft = read_skill_draft(found._replace(others=[]), bounds)
    if draft.templated:
        fix = (
            "give its pack instead (--pack, or Catalog.from_packs), or the folder that `skillgen emit` wrote"
        )
        raise fault(draft.path, None, "this is a template, not a finished skill", fix)
    return ready_made_record(draft)


def manifest_in(folder: str, report: Report) -> Manifest:
    """Empty if there is none, or if it cannot be read, which is reported."""
    with report.collecting():
        reading = read_records(folder)
        if reading.damage:
            report.warnings.append(reading.damage)
        return reading.skills
    return {}


def _refuse_if_different(first: SkillEntry, second: SkillEntry) -> None:
    if _meaning(first) != _meaning(second):
        cause = f'a different skill named "{second.name}" is in {slashed(str(first.path))}'
        raise fault(second.path, None, cause, "rename one of them, or leave its folder out")


def _meaning(entry: SkillEntry) -> object:
    """What stays the same when one skill is emitted for several targets, each in its own layout."""
    body = load_folder(entry.path or "").body
    return entry.description.split(), entry.allowed_tools, entry.model_invocable, body
