"""What the picks, exclusions and renames of one entry mean."""

import posixpath
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from skillgen.errors import NoSuchSkill, Report, suggest
from skillgen.files.read import by_folder
from skillgen.model.names import ID_RULE, is_id
from skillgen.model.pack import Candidate, Choice, Location


class Chosen(NamedTuple):
    """Candidates, by their places in the list."""

    taken: dict[int, str]
    """With the id that each gets."""
    excluded: set[int]


class Finder:
    """Reads a name that is an id, a path, a folder above some skills, or a skill folder's own name."""

    def __init__(self, candidates: Sequence[Candidate], location: Location) -> None:
        self.candidates, self.location = candidates, location
        self.by_id: dict[str, list[int]] = {}
        self.by_path: dict[str, list[int]] = {}
        for place, candidate in enumerate(candidates):
            self.by_id.setdefault(candidate.id, []).append(place)
            for path in candidate.paths:
                self.by_path.setdefault(path, []).append(place)

    def find(self, name: str) -> list[int]:
        if found := self.by_id.get(name):
            return found
        for path in as_paths(name, self.location):
            if found := self.by_path.get(path) or self._by_folder.get(path):
                return found
        return self._by_folder_name.get(name, [])

    def picked(self, name: str) -> list[int]:
        """A name that means some skill on offer does not also mean those that are held back."""
        found = self.find(name)
        return [place for place in found if not self.candidates[place].held_back] or found

    def suggestion(self, name: str) -> str:
        names = (it.paths[0] if "/" in name else it.id for it in self.candidates)
        return suggest(name, names, "Its skills")

    @cached_property
    def _by_folder(self) -> dict[str, list[int]]:
        return by_folder((it.paths[0], place) for place, it in enumerate(self.candidates))

    @cached_property
    def _by_folder_name(self) -> dict[str, list[int]]:
        return by_folder((posixpath.basename(it.paths[0]), place) for place, it in enumerate(self.candidates))


def as_paths(name: str, location: Location) -> list[str]:
    """The name as a path from the pack's folder. It may be given from the top of the whole source too."""
    path = posixpath.normpath(name.replace("\\", "/").removesuffix("SKILL.md") or ".").lstrip("/")
    inner = location.identity.rpartition("#")[2] if "#" in location.identity else ""
    if name and inner and f"{path}/".startswith(f"{inner}/"):
        return [path, path[len(inner) + 1 :] or "."]
    return [path] if name else []


def choose(choice: Choice, finder: Finder, report: Report) -> Chosen:
    """A pick that means nothing is an error. An exclusion or a rename may outlive its skill."""
    entry, candidates, place = choice.entry, finder.candidates, (choice.path, choice.line)
    source = finder.location.spec
    wanted = {n for n, it in enumerate(candidates) if entry.takes_all and not it.held_back}
    for name in entry.picks:
        if not (found := finder.picked(name)):
            report.errors.append(
                NoSuchSkill(*place, f'{source} has no skill "{name}"', finder.suggestion(name))
            )
        wanted.update(found)
    excluded: set[int] = set()
    for name in entry.exclude:
        # Where there are picks, the other skills may not have been read.
        if not (found := finder.find(name)) and entry.takes_all:
            report.warn(*place, f'{source} has no skill "{name}" to exclude', finder.suggestion(name))
        excluded.update(found)
    taken = {n: candidates[n].id for n in sorted(wanted - excluded)}
    for name, new_id in entry.rename.items():
        if not is_id(new_id):
            report.error(*place, f'cannot rename "{name}" to "{new_id}", which is not a valid id', ID_RULE)
        elif found := [n for n in finder.find(name) if n in taken]:
            taken |= dict.fromkeys(found, new_id)
        elif not finder.find(name):
            report.warn(*place, f'{source} gives no skill "{name}" to rename', finder.suggestion(name))
    return Chosen(taken, excluded)
