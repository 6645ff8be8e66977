"""A set of skills to list, search and load. Metadata is read at once, bodies on demand."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Self

from attrs import evolve

import skillgen
from skillgen.errors import Problem, Report, SkillgenError, fault, suggest
from skillgen.model.skill import SkillTemplate
from skillgen.search import SearchIndex
from skillgen_agents.reading import LoadedSkill, SkillEntry, entry_of, load_folder, load_record, read_entries

__all__ = ["Catalog", "LoadedSkill", "SkillEntry", "SkillLoadError"]

QUERY_CHARS = 1000

Folder = str | os.PathLike[str]


class SkillLoadError(SkillgenError):
    """A skill is missing, or cannot be read."""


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
        entries = read_entries(tops, report)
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
        return cls(map(entry_of, records.values()), records)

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
        return [self.offered[position] for position in self._index.search(query, limit)]

    def load(self, name: str) -> LoadedSkill:
        """A skill's body and files. A folder is read now, so edits since opening are seen."""
        entry = self.get(name)
        if entry is None:
            raise self.unknown(name)
        if entry.path is None:
            return load_record(self._records[name])
        with _loading():
            skill = load_folder(entry.path)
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
    def _index(self) -> SearchIndex:
        return SearchIndex(self.offered)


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
