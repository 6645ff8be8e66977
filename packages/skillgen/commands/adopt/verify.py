"""Renders one skill as it would be with other files in the project's pack, which stays untouched."""

import os
import tempfile
from collections.abc import Collection, Sequence

from skillgen.emitter.describe import describe
from skillgen.emitter.emit import emit_skill
from skillgen.errors import Report
from skillgen.files.atomic import write_file
from skillgen.files.tree import Stored, Tree, stored_file
from skillgen.loader.pack import read_pack
from skillgen.model.pack import PROJECT_PACK, Draft, Location, Pack
from skillgen.model.skill import SkillTemplate
from skillgen.model.targets import Target
from skillgen.resolver.resolve import resolve
from skillgen.run import Loaded
from skillgen.templating.render import Renderer

OwnDrafts = tuple[list[Draft], list[Draft]]
"""A pack's definitions of one skill, and its overlays on it."""


def files_for(skill: SkillTemplate, target: Target) -> Tree:
    return emit_skill(skill, describe(skill), target, Report())


def write_tree(folder: str, files: Tree) -> None:
    for name, file in files.items():
        os.makedirs(os.path.dirname(path := os.path.join(folder, name)), exist_ok=True)
        write_file(path, file)


class Verifier:
    """`scratch` is a folder that outlives the results, whose resources are read from it."""

    def __init__(self, loaded: Loaded, root: str, scratch: str) -> None:
        self.folder, self.scratch = os.path.join(root, PROJECT_PACK), scratch
        packs = list(loaded.packs)
        if not any(pack.location.kind == "project" for pack in packs):
            packs.append(Pack(Location(self.folder, PROJECT_PACK, "project", "project"), None, None))
            packs[-1].ancestors = packs[:-1]
        self.loaded = loaded._replace(packs=packs, selection=loaded.selection._replace(only=None))
        self.project = packs[-1]
        self.renderer = Renderer(self.project, loaded.values)
        self.held: dict[tuple[Pack, str], OwnDrafts] = {}
        for pack in packs:
            for kind, drafts in enumerate((pack.skills, pack.overlays)):
                for draft in drafts:
                    self.held.setdefault((pack, draft.id), ([], []))[kind].append(draft)
        self.rendered: dict[str, SkillTemplate | None] = {}

    def own(self, skill_id: str) -> OwnDrafts:
        return self.held.get((self.project, skill_id), ([], []))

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
        if skill_id not in self.rendered:
            self.rendered[skill_id] = self._render(
                skill_id, self.own(skill_id) if self.is_defined(skill_id) else ([], [])
            )
        return self.rendered[skill_id]

    def upstream(self, skill_id: str) -> SkillTemplate | None:
        """What the project's overlay is applied to."""
        skills, overlays = self.own(skill_id)
        return self._render(skill_id, (skills, [])) if overlays else self.current(skill_id)

    def with_files(self, skill_id: str, files: Tree) -> SkillTemplate | None:
        """`files` stand for all that the project's pack has for the skill. The real loader reads them."""
        folder, report = tempfile.mkdtemp(dir=self.scratch), Report()
        write_tree(folder, files)
        pack = read_pack(self.project.location._replace(folder=folder), (), report)
        report.raise_errors()
        return self._render(skill_id, (pack.skills, pack.overlays))

    def reread(self, ids: Collection[str]) -> Loaded:
        """The run narrowed to these skills, with the project's pack as it now stands on disk."""
        if os.path.isdir(self.folder):
            pack = read_pack(self.project.location, (), Report())
            self.project.skills, self.project.overlays = pack.skills, pack.overlays
        return self.loaded._replace(selection=self.loaded.selection._replace(only=frozenset(ids)))

    def is_defined(self, skill_id: str) -> bool:
        return any(self.held.get((pack, skill_id), ([], []))[0] for pack in self.loaded.packs)

    def _render(self, skill_id: str, own: OwnDrafts) -> SkillTemplate | None:
        """For its length the packs hold this skill alone, so that it costs no more among thousands."""
        packs, values, selection, _ = self.loaded
        whole, report = [(pack.skills, pack.overlays) for pack in packs], Report()
        try:
            for pack in packs:
                pack.skills, pack.overlays = self.held.get((pack, skill_id), ([], []))
            self.project.skills, self.project.overlays = own
            found = [it.skill for it in resolve(packs, values, selection, report) if it.skill.id == skill_id]
        finally:
            for pack, drafts in zip(packs, whole, strict=True):
                pack.skills, pack.overlays = drafts
        report.raise_errors()
        return found[0] if found else None
