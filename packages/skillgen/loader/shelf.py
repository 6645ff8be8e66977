"""The skills that were found in a pack, each read only when it is asked for."""

import os
import posixpath
from collections.abc import Collection, Iterable
from functools import cached_property

from attrs import evolve

from skillgen.errors import EntryError, Problem, Report, first_few
from skillgen.files.read import JUNK, by_folder, entries_of
from skillgen.loader.choosing import as_paths
from skillgen.loader.discovery import Found
from skillgen.loader.drafts import read_skill_draft, with_resources
from skillgen.loader.plugins import Plugins, may_hold_manifest
from skillgen.loader.repository import path_in
from skillgen.loader.resources import Bounds, read_resources
from skillgen.loader.unfetched import Unfetched
from skillgen.model.pack import Draft, Pack


class Shelf:
    """The skills that were found in one pack, by their paths from its folder. Each is read on demand."""

    def __init__(self, pack: Pack, found: Iterable[Found], bounds: Bounds) -> None:
        self.pack, self.location, self.bounds = pack, pack.location, bounds
        self.found = {path_in(it.folder, pack.location.folder): it for it in found}
        self.notes: list[str] = []
        self._heads: dict[str, Draft] = {}
        self._unfetched = {
            path for path, it in self.found.items() if isinstance(it.skill_files[0], Unfetched)
        }

    def head(self, path: str) -> Draft:
        """The skill without its resources."""
        if path not in self._heads:
            if path in self._unfetched:
                # Whoever reads a skill that no pick names reads them all, and one request is quickest.
                self._bring_pages(self._unfetched)
            self._heads[path] = self._read(self.found[path])
        return self._heads[path]

    def meant_by(self, names: Collection[str]) -> list[str]:
        """The paths that these picks can mean. A skill's folder is usually named after it."""
        named = {name: self._by_folder_name.get(name, []) for name in names}
        below = {name: self._at_path(name) for name in names}
        self._bring_pages(path for name in names for path in (*named[name], *below[name]))
        meant: set[str] = set()
        for name in names:
            found = [path for path in named[name] if self.head(path).id == name] + below[name]
            # Another name takes all the skills, to find it or to suggest one that is there.
            meant.update(found or self.found)
        return [path for path in self.found if path in meant]

    def within(self, folders: Iterable[str]) -> list[str]:
        """The paths of the skills at or below these folders."""
        return [path for folder in folders for path in self._by_folder.get(folder, ())]

    def whole(self, ids: dict[str, str], elsewhere: Collection[str] = ()) -> dict[str, Draft]:
        """The skills at these paths, each with its resources and that id.

        A root skill's resources do not include the skills at the paths `elsewhere`.
        """
        failures, self.notes = self._bring(ids), []
        drafts = {}
        for path, skill_id in ids.items():
            found, draft = self.found[path], self.head(path)
            if skill_id != draft.id:
                draft = self._read(found._replace(id=skill_id))
            if path in failures:
                drafts[path] = evolve(draft, errors=(*draft.errors, *failures[path]))
                continue
            if self.location.root and not found.is_outside:
                own = {entry.name for entry in found.skill_files}
                found = found._replace(others=[it for it in entries_of(found.folder) if it.name not in own])
            bounds = self.bounds
            if path == ".":
                found, bounds = self._as_root_skill(found, draft, elsewhere)
            drafts[path] = with_resources(draft, found, bounds)
        return drafts

    @cached_property
    def plugins(self) -> Plugins:
        bare = {
            path
            for path, it in self.found.items()
            if not (it.is_outside or (it.others and may_hold_manifest(it.others)))
        }
        return Plugins(self.location.folder, bare, self.location.unfetched)

    @cached_property
    def is_repository(self) -> bool:
        """Whether the pack's folder is the top of a repository, and not one skill's own folder or archive."""
        location = self.location
        if location.root == location.folder and location.spec.startswith(("git", "ssh")):
            return True
        return any(os.path.exists(os.path.join(location.folder, name)) for name in (".git", ".github"))

    @cached_property
    def _by_folder_name(self) -> dict[str, list[str]]:
        return by_folder((posixpath.basename(path), path) for path in self.found)

    @cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        return by_folder((path, path) for path in self.found)

    def _at_path(self, name: str) -> list[str]:
        """The skills at or below a pick that is a path."""
        return self.within(as_paths(name, self.location) if "/" in name or name == "." else ())

    def _bring_pages(self, paths: Iterable[str]) -> None:
        if lacking := self._unfetched.intersection(paths):
            self.location.bring([self.found[path].skill_files[0].path for path in lacking])
            self._unfetched -= lacking

    def _read(self, found: Found) -> Draft:
        alone = found._replace(others=[]) if found.others else found
        return read_skill_draft(alone, self.bounds, self.pack)

    def _bring(self, paths: Collection[str]) -> dict[str, tuple[Problem, ...]]:
        """Has the skills' files fetched. Returns the faults of each skill for which that fails."""
        failures: dict[str, tuple[Problem, ...]] = {}
        while True:
            folders = {path: self.found[path].folder for path in paths if path not in failures}
            try:
                self.location.bring(folders.values())
            except EntryError as error:
                # A name that this system cannot hold is one skill's fault. Any other stops the run.
                root = self.location.root
                named = (it for it in folders if error.name.startswith(f"{path_in(folders[it], root)}/"))
                if not (path := next(named, None)):
                    raise
                failures[path] = error.problems
            else:
                return failures

    def _as_root_skill(self, found: Found, draft: Draft, elsewhere: Collection[str]) -> tuple[Found, Bounds]:
        others = [it for it in (self.found if self.is_repository else elsewhere) if it != "."]
        folders = {os.path.realpath(self.found[path].folder) for path in others}
        bounds = self.bounds._replace(outputs={*self.bounds.outputs, *folders})
        if not self.is_repository:
            return found, bounds
        from skillgen.loader.root_skill import own_entries

        kept = own_entries(
            found.others,
            draft.source.decode(),
            lambda entry: read_resources(found.folder, [entry], bounds, Report()),
        )
        has_skills = {path.partition("/")[0] for path in others}
        dropped = [it.name for it in found.others if it not in kept and it.name not in JUNK | has_skills]
        # Files such as .gitignore are not worth a line.
        if dropped := [name for name in dropped if name == ".github" or not name.startswith(".")]:
            self.notes.append(f'left out of the skill "{draft.id}": {first_few(dropped, 8)}')
        return found._replace(others=kept), bounds
