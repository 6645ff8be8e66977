"""Reads skill folders with the generator's own discovery, parser and rules for resources."""

import os
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import islice

from skillgen.errors import Report, SkillgenError, fault
from skillgen.files.read import read_text
from skillgen.loader.discovery import Found, find_skills
from skillgen.loader.drafts import read_skill_draft
from skillgen.loader.ready_made import ready_made_record
from skillgen.loader.resources import Bounds, read_resources
from skillgen.manifest.records import Manifest, SkillRecord, read_manifest
from skillgen.markdown.frontmatter import split
from skillgen.model.fields import typed_value
from skillgen.model.names import is_id
from skillgen.model.skill import SKILL_FILE, SkillTemplate
from skillgen.model.tool_list import split_tools
from skillgen.yaml.reader import Map, is_null
from skillgen_agents.reading.entry import LoadedSkill, SkillEntry, entry_of, keywords_in, load_record

Words = tuple[str, ...]

_NO_PACK = "folder"
_BATCH = 32
_RARE_FIELDS = frozenset(["disable-model-invocation", "auto-load-triggers", "preloaded-by"])
# Most skills of a large catalogue share a few lists of tools.
_split_tools = lru_cache(maxsize=256)(split_tools)


def read_entries(tops: Iterable[str], report: Report) -> list[SkillEntry]:
    """The skills in and below these folders. A skill with a fault is left out and reported."""
    entries: dict[str, SkillEntry] = {}
    manifest_of = cache(lambda folder: _manifest(folder, report))
    for found, values in _with_frontmatter(each_found(tops, report)):
        try:
            manifest = manifest_of(found.folder.rpartition(os.sep)[0])
            entry = _plain_entry(found, values, manifest) or _full_entry(found, manifest)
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
    return LoadedSkill(skill.entry._replace(path=folder), skill.body, files)


def _with_frontmatter(skills: Iterator[Found]) -> Iterator[tuple[Found, Map]]:
    """Each step takes a batch: taking turns between system calls and parsing for each file is slower."""
    while batch := list(islice(skills, _BATCH)):
        texts = list(map(_plain_text, batch))
        yield from zip(batch, list(map(_frontmatter, texts)), strict=True)


def _plain_text(found: Found) -> str:
    """Empty for anything but one ordinary, readable SKILL.md: building the record deals with the rest."""
    file, *rivals = found.skill_files
    try:
        return "" if rivals or file.name != SKILL_FILE or file.is_symlink() else read_text(file.path)
    except SkillgenError:
        return ""


def _frontmatter(text: str) -> Map:
    """Empty if it has a fault, which building the record reports."""
    try:
        return split(text, SKILL_FILE).head.values
    except SkillgenError:
        return Map()


def _plain_entry(found: Found, values: Map, manifest: Manifest) -> SkillEntry | None:
    """The entry of a skill whose frontmatter says it all, at half the cost of building its record."""
    name, description = values.get("name"), values.get("description")
    if not is_id(name) or is_null(name) or not _RARE_FIELDS.isdisjoint(values):
        return None
    if not isinstance(description, str) or is_null(description) or not (description := description.strip()):
        return None
    tools = values.get("allowed-tools")
    if isinstance(tools, str) and not is_null(tools):
        tools = _split_tools(tools)
    elif tools is not None:
        tools = typed_value("allowed-tools", tools, found.skill_files[0].path, values.line("allowed-tools"))
    name = str(name)
    triggers, roles, source = _origin(manifest.get(name), keywords_in(values), ())
    return SkillEntry(name, description, triggers, roles, tools or (), True, source, found.folder)


def _full_entry(found: Found, manifest: Manifest) -> SkillEntry:
    entry = entry_of(_record(found))
    triggers, roles, source = _origin(manifest.get(entry.name), entry.triggers, entry.roles)
    return entry._replace(triggers=triggers, roles=roles, source=source, path=found.folder)


def _origin(emitted: SkillRecord | None, triggers: Words, roles: Words) -> tuple[Words, Words, str]:
    """A skill's triggers, roles and pack, which `emit` moves from the frontmatter to the manifest."""
    if emitted is None:
        return triggers, roles, _NO_PACK
    both = tuple(dict.fromkeys(emitted.triggers + triggers)) if triggers else emitted.triggers
    return both, emitted.roles, emitted.pack


def _record(found: Found) -> SkillTemplate:
    draft = read_skill_draft(found._replace(others=[]), Bounds(os.path.realpath(found.folder)))
    if draft.templated:
        fix = (
            "give its pack instead (--pack, or Catalog.from_packs), or the folder that `skillgen emit` wrote"
        )
        raise fault(draft.path, None, "this is a template, not a finished skill", fix)
    return ready_made_record(draft)


def _manifest(folder: str, report: Report) -> Manifest:
    with report.collecting():
        return read_manifest(folder)
    return {}


def _refuse_if_different(first: SkillEntry, second: SkillEntry) -> None:
    if _meaning(first) != _meaning(second):
        cause = f'a different skill named "{second.name}" is in {first.path}'
        raise fault(second.path, None, cause, "rename one of them, or leave its folder out")


def _meaning(entry: SkillEntry) -> object:
    """What stays the same when one skill is emitted for several targets, each in its own layout."""
    body = load_folder(entry.path or "").body
    return entry.description.split(), entry.allowed_tools, entry.model_invocable, body
