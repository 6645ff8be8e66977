"""A set of skills to list, search and load. Metadata is read at once, bodies on demand.

Folders are read with the generator's own discovery, parser and rules for resources.
"""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from typing import Any, Self

from attrs import evolve, frozen

import skillgen
from skillgen.discovery.find import Found, find_skills
from skillgen.emitter.emit import describe
from skillgen.errors import Problem, Report, SkillgenError, fault, slashed, suggest
from skillgen.files.read import entries_of, read_bytes
from skillgen.files.tree import File
from skillgen.loader.drafts import read_skill_draft, ready_made_record
from skillgen.loader.resources import Bounds, read_resources
from skillgen.manifest import Manifest, read_records
from skillgen.model.skill import SKILL_FILE, SkillTemplate
from skillgen.search import SkillSearch, body_of, triggers_of

QUERY_CHARS = 1000

Folder = str | os.PathLike[str]

_NO_PACK = "folder"


class SkillLoadError(SkillgenError):
    """A skill is missing, or cannot be read."""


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


class Catalog:
    """Iterates over its skills' entries, by name. Safe to share between threads and conversations."""

    def __init__(
        self,
        entries: Iterable[SkillEntry],
        records: Mapping[str, SkillTemplate],
        problems: Iterable[Problem] = (),
        warnings: Iterable[Problem] = (),
    ) -> None:
        self._entries = {entry.name: entry for entry in sorted(entries, key=lambda entry: entry.name)}
        self._records = records
        self.offered = tuple(entry for entry in self if entry.model_invocable)
        """The skills that a model may see: all but those with `disable-model-invocation`."""
        self.problems = tuple(dict.fromkeys(problems))
        """Why `skip_invalid` left skills out."""
        self.warnings = tuple(dict.fromkeys(warnings))
        """What else was passed over, such as a damaged manifest with the triggers that it held."""

    @classmethod
    def from_paths(cls, paths: Folder | Iterable[Folder], *, skip_invalid: bool = False) -> Self:
        """The skills in these folders, at any depth. Each may be a skill's own folder."""
        tops, report = absolute_folders(paths), Report()
        entries = _read_entries(tops, report)
        if report.errors and not skip_invalid:
            raise SkillLoadError(*dict.fromkeys(report.errors))
        return cls(entries, {}, report.errors, report.warnings)

    @classmethod
    def from_packs(cls, packs: Folder | Iterable[Folder], **options: Any) -> Self:
        """The skills that `skillgen emit --pack ...` would write. `options` go to `skillgen.resolve`."""
        with _loading():
            return cls.from_records(skillgen.resolve(packs=packs, **options))

    @classmethod
    def from_records(cls, skills: Iterable[SkillTemplate]) -> Self:
        records: dict[str, SkillTemplate] = {}
        for skill in skills:
            if records.setdefault(skill.id, skill) != skill:
                cause = f'two different records are named "{skill.id}"'
                raise SkillLoadError(Problem(skill.path, None, cause, "rename or leave out one of them"))
        return cls(map(_entry_of, records.values()), records)

    def joined(self, other: "Catalog") -> "Catalog":
        """The skills of both, which must have no name in common."""
        if shared := [entry for entry in self if entry.name in other]:
            fix = "rename or leave out one of them"
            causes = ((entry.path, f'"{entry.name}" is also given by a pack or record') for entry in shared)
            raise SkillLoadError(*(Problem(path, None, cause, fix) for path, cause in causes))
        records = {**self._records, **other._records}
        return Catalog(
            [*self, *other], records, self.problems + other.problems, self.warnings + other.warnings
        )

    def __iter__(self) -> Iterator[SkillEntry]:
        return iter(self._entries.values())

    def __len__(self) -> int:
        return len(self._entries)

    def __contains__(self, name: object) -> bool:
        return name in self._entries

    def get(self, name: str) -> SkillEntry | None:
        return self._entries.get(name)

    def search(self, query: str, limit: int = 10) -> list[SkillEntry]:
        """The offered skills that best match the query's words, best first."""
        if len(query) > QUERY_CHARS:
            cause = f"the query is over the limit of {QUERY_CHARS:,} characters"
            raise fault(None, None, cause, "describe the task in a few words")
        limit = min(max(limit, 0), len(self.offered))
        return [self.offered[position] for position in self._search.search(query, limit)]

    def load(self, name: str) -> LoadedSkill:
        """A skill's body and files. A folder is read now, so edits since opening are seen."""
        entry = self.get(name)
        if entry is None:
            raise self.unknown(name)
        if entry.path is None:
            return _load_record(self._records[name])
        with _loading():
            skill = _load_folder(entry.path)
        kept = evolve(skill.entry, triggers=entry.triggers, roles=entry.roles, source=entry.source)
        if kept.name != name:
            cause = f'"{name}" has been renamed to "{kept.name}"'
            raise SkillLoadError(Problem(entry.path, None, cause, "open the catalogue again"))
        return evolve(skill, entry=kept)

    def unknown(self, name: str) -> SkillLoadError:
        """The error for a name that is not on offer. It gives away no hidden skill."""
        fix = suggest(name, (entry.name for entry in self.offered), "Skills")
        return SkillLoadError(Problem(None, None, f'there is no skill named "{name[:100]}"', fix))

    @cached_property
    def _search(self) -> SkillSearch:
        return SkillSearch(self.offered, map(self._body_to_search, self.offered))

    def _body_to_search(self, entry: SkillEntry) -> str:
        """One that can no longer be read is still found by its description, and `load` says what is wrong."""
        if entry.path is None:
            return _load_record(self._records[entry.name]).body
        with suppress(SkillgenError):
            for file in entries_of(entry.path):
                if file.name.lower() == SKILL_FILE.lower():
                    return body_of(read_bytes(file.path))
        return ""


def absolute_folders(paths: Folder | Iterable[Folder]) -> list[str]:
    """Absolute, because bodies are read later, when the working directory may be another."""
    several = [paths] if isinstance(paths, str | os.PathLike) else paths
    tops = list(dict.fromkeys(os.path.abspath(os.path.expanduser(path)) for path in several))
    fix = "give a skill's folder, or one that holds skill folders"
    if missing := [top for top in tops if not os.path.isdir(top)]:
        raise SkillLoadError(*(Problem(top, None, "not a folder", fix) for top in missing))
    return tops


@contextmanager
def _loading() -> Iterator[None]:
    try:
        yield
    except SkillgenError as error:
        raise SkillLoadError(*error.problems) from None


def _entry_of(skill: SkillTemplate) -> SkillEntry:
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


def _load_record(skill: SkillTemplate) -> LoadedSkill:
    """The skill as it would be read back after `emit`."""
    heading = "" if skill.ready_made else f"# {skill.name}\n\n"
    return LoadedSkill(_entry_of(skill), (heading + skill.content.lstrip("\n")).rstrip(), skill.resources)


def _read_entries(tops: Iterable[str], report: Report) -> list[SkillEntry]:
    """The skills in and below these folders. A skill with a fault is left out and reported."""
    entries: dict[str, SkillEntry] = {}
    manifest_of = cache(lambda folder: manifest_in(folder, report))
    for found in each_found(tops, report):
        try:
            manifest = manifest_of(found.folder.rpartition(os.sep)[0])
            entry = _entry_in_folder(_record(found), found.folder, manifest)
            if (first := entries.setdefault(entry.name, entry)) is not entry:
                _refuse_if_different(first, entry)
        except SkillgenError as error:
            report.errors += error.problems
    return list(entries.values())


def each_found(tops: Iterable[str], report: Report) -> Iterator[Found]:
    for top in tops:
        with report.collecting():
            yield from find_skills(top, report)


def _found_at(folder: str) -> Found:
    found = next(find_skills(folder, Report()), None)
    if not found or found.folder != folder:
        raise fault(folder, None, f"the folder no longer has a {SKILL_FILE}", "open the catalogue again")
    return found


def _load_folder(folder: str) -> LoadedSkill:
    """The skill as it is on disk now."""
    found = _found_at(folder)
    skill = _load_record(_record(found))
    # Secrets and links that leave the folder are left out. Neither is a reason to withhold the skill.
    files = read_resources(folder, found.others, Bounds(os.path.realpath(folder)), Report())
    return LoadedSkill(evolve(skill.entry, path=folder), skill.body, files)


def _entry_in_folder(skill: SkillTemplate, folder: str, manifest: Manifest) -> SkillEntry:
    """With the triggers, roles and pack that `emit` moves from the frontmatter to the manifest."""
    entry = evolve(_entry_of(skill), source=_NO_PACK, path=folder)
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
    body = _load_folder(entry.path or "").body
    return entry.description.split(), entry.allowed_tools, entry.model_invocable, body
