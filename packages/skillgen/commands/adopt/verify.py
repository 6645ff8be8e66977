"""Renders one skill as it would be with other files in the project's pack, which stays untouched."""

import copy
import os
import tempfile
from collections.abc import Collection, Sequence

from attrs import evolve

from skillgen.emitter.describe import describe
from skillgen.emitter.emit import emit_skill
from skillgen.errors import Report
from skillgen.files.atomic import write_tree
from skillgen.files.tree import Stored, Tree, stored_file
from skillgen.loader.pack import read_pack
from skillgen.model.pack import Draft, Location, Pack
from skillgen.model.skill import SkillTemplate
from skillgen.model.targets import Target
from skillgen.resolver.resolve import Loaded, PackDrafts, Resolver, SkillDrafts
from skillgen.templating.render import Renderer

OwnDrafts = tuple[Sequence[Draft], Sequence[Draft]]
"""A pack's definitions of one skill, and its overlays on it."""


def files_for(skill: SkillTemplate, target: Target) -> Tree:
    return emit_skill(skill, describe(skill), target, Report())


class Verifier:
    """`scratch` is a folder that outlives the results, whose resources are read from it."""

    def __init__(self, loaded: Loaded, own_pack: Location, target: Target, scratch: str) -> None:
        self.folder, self.target, self.scratch = own_pack.folder, target, scratch
        packs = tuple(loaded.packs)
        if not any(pack.location.kind == "project" for pack in packs):
            packs = (*packs, Pack(own_pack, ancestors=packs))
        self.loaded, self.project = evolve(loaded, packs=packs), packs[-1]
        self.resolver = Resolver(self.loaded)
        self.renderer = Renderer(self.project, loaded.values, target, self.resolver.engines)
        self.rendered: dict[tuple[str, Target], SkillTemplate | None] = {}

    def for_target(self, target: Target) -> "Verifier":
        """The same verifier for another output folder."""
        other = copy.copy(self)
        other.target = target
        other.renderer = Renderer(self.project, self.loaded.values, target, self.resolver.engines)
        return other

    def own(self, skill_id: str) -> OwnDrafts:
        drafts = self.resolver.drafts_of(skill_id)
        return (
            [draft for pack, draft in drafts.definitions if pack is self.project],
            [draft for pack, draft in drafts.overlays if pack is self.project],
        )

    def own_files(self, drafts: Sequence[Draft]) -> Tree:
        """The files behind drafts of the project, by their paths in its pack."""
        files = [
            stored_file(draft.path, os.stat(draft.path)) for draft in drafts if os.path.isfile(draft.path)
        ]
        files += (file for draft in drafts for file in draft.resources.values())
        return {self.inside(file.data.path): file for file in files if isinstance(file.data, Stored)}

    def inside(self, path: str) -> str:
        return os.path.relpath(path, self.folder).replace(os.sep, "/")

    def current(self, skill_id: str) -> SkillTemplate | None:
        if (skill_id, self.target) not in self.rendered:
            self.rendered[skill_id, self.target] = self._render(
                skill_id, self.own(skill_id) if self.is_defined(skill_id) else ([], [])
            )
        return self.rendered[skill_id, self.target]

    def upstream(self, skill_id: str) -> SkillTemplate | None:
        """What the project's overlay is applied to."""
        skills, overlays = self.own(skill_id)
        return self._render(skill_id, (skills, [])) if overlays else self.current(skill_id)

    def with_files(self, skill_id: str, files: Tree) -> SkillTemplate | None:
        """`files` stand for all that the project's pack has for the skill. The real loader reads them."""
        folder, report = tempfile.mkdtemp(dir=self.scratch), Report()
        write_tree(folder, files)
        pack = read_pack(evolve(self.project.location, folder=folder), (), report)
        report.raise_errors()
        return self._render(skill_id, (pack.skills, pack.overlays))

    def reread(self, ids: Collection[str]) -> Loaded:
        """The run narrowed to these skills, with the project's pack as it now stands on disk."""
        project = self.project
        if os.path.isdir(self.folder):
            pack = read_pack(project.location, (), Report())
            project = evolve(project, skills=pack.skills, overlays=pack.overlays)
        values = {
            evolve(variable, pack=project) if variable.pack is self.project else variable: value
            for variable, value in self.loaded.values.items()
        }
        selection = evolve(self.loaded.selection, only=frozenset(ids))
        return Loaded((*self.loaded.packs[:-1], project), values, selection)

    def is_defined(self, skill_id: str) -> bool:
        return bool(self.resolver.drafts_of(skill_id).definitions)

    def _render(self, skill_id: str, own: OwnDrafts) -> SkillTemplate | None:
        """Resolves only this skill, so the cost does not grow with the pack."""

        def with_own(found: PackDrafts, drafts: Sequence[Draft]) -> PackDrafts:
            others = [(pack, draft) for pack, draft in found if pack is not self.project]
            return others + [(self.project, draft) for draft in drafts if draft.id == skill_id]

        found, report = self.resolver.drafts_of(skill_id), Report()
        drafts = SkillDrafts(with_own(found.definitions, own[0]), with_own(found.overlays, own[1]))
        resolved = self.resolver.merge(drafts, self.target, report)
        report.raise_errors()
        return resolved.skill if resolved else None
