"""Renders one skill as it would be with other files of the user's, which stay untouched."""

import os
import tempfile
from contextlib import suppress
from functools import cached_property
from typing import Literal

from attrs import evolve, frozen

from skillgen.emitter.emit import describe, emit_skill
from skillgen.errors import Report, SkillgenError
from skillgen.files.atomic import write_tree
from skillgen.files.tree import File, Tree
from skillgen.loader.pack import read_pack
from skillgen.merge.placed import Side
from skillgen.model.pack import PACK_FILE, Draft, Pack
from skillgen.model.skill import SkillTemplate
from skillgen.model.targets import Target
from skillgen.overlays.base import FOLDER
from skillgen.overlays.on_base import apply_on_base
from skillgen.overlays.unsettled import EditWarning, OpenQuestion
from skillgen.project.config import Project
from skillgen.resolver.resolve import Loaded, Resolved, Resolver, SkillDrafts
from skillgen.templating.render import Renderer


@frozen
class Proposal:
    how: Literal["overlay", "override", "source"]
    files: Tree
    """All of the user's files for the skill, named as in `Verifier.files`."""
    retired: tuple[str, ...] = ()
    """Present files that this replaces and does not merge. They are kept aside."""


@frozen
class Workspace:
    resolver: Resolver
    project: Pack
    authored: Pack | None
    """The pack whose own repository the project is."""
    scratch: str
    """A folder that outlives the results, whose resources are read from it."""


def workspace(loaded: Loaded, project: Project, scratch: str = "") -> Workspace:
    packs, root = tuple(loaded.packs), project.root
    if not any(pack.location.kind == "project" for pack in packs):
        packs = (*packs, Pack(project.own_pack, ancestors=packs))
    here = (it for it in packs if os.path.realpath(it.location.folder) == os.path.realpath(root))
    return Workspace(Resolver(evolve(loaded, packs=packs)), packs[-1], next(here, None), scratch)


def files_for(skill: SkillTemplate | None, target: Target) -> Tree:
    return emit_skill(skill, describe(skill), target, Report()) if skill else {}


class Verifier:
    """`home` is the pack that takes an overlay. `definition` is the skill's source, if the user owns it."""

    def __init__(self, space: Workspace, skill_id: str, target: Target) -> None:
        self.space, self.id, self.target = space, skill_id, target
        self.drafts = drafts = space.resolver.drafts_of(skill_id)
        self.home, authored = space.project, space.authored
        is_published = authored and authored.file and any(authored.sees(it) for it, _ in drafts.definitions)
        is_private = any(it is space.project for it, _ in (*drafts.definitions, *drafts.overlays))
        if authored and is_published and not is_private:
            self.home = authored
        self.overlay = next((draft for pack, draft in drafts.overlays if pack is self.home), None)
        # A family's template is shared, so an edit of one member is an overlay.
        own = [it for it in drafts.definitions if it[0] in (space.project, authored) and not it[1].member]
        self.definer = own[-1][0] if own else space.project
        self.definition = own[-1][1] if own else None

    def for_target(self, target: Target) -> "Verifier":
        return self if target == self.target else Verifier(self.space, self.id, target)

    def renderer(self, pack: Pack) -> Renderer:
        return Renderer(pack, self.space.resolver.engines, self.target)

    @cached_property
    def files(self) -> Tree:
        """The definition, as `skills/ID/...`, and the overlay, by their paths in a pack."""
        files: Tree = {}
        if draft := self.definition:
            own = {os.path.basename(draft.path): File(draft.source), **draft.resources}
            files |= {f"skills/{self.id}/{name}": file for name, file in own.items()}
        if draft := self.overlay:
            if os.path.isfile(draft.path):
                files[f"overlays/{os.path.basename(draft.path)}"] = File(draft.source)
            beside = draft.resources | draft.marks
            files |= {f"overlays/{self.id}/{name}": file for name, file in beside.items()}
            files |= {f"{FOLDER}/{self.id}/{name}": file for name, file in draft.base.items()}
        return files

    def place_of(self, name: str) -> tuple[str, str]:
        """For a name in `files`: the folder of the pack that holds the file, and its path there."""
        if not name.startswith("skills/"):
            return self.home.location.folder, name
        folder = self.definer.location.folder
        if self.definition:
            path = os.path.join(os.path.dirname(self.definition.path), name.split("/", 2)[2])
            name = os.path.relpath(path, folder or os.curdir).replace(os.sep, "/")
        return folder, name

    @cached_property
    def _below(self) -> Resolved | None:
        with suppress(SkillgenError):
            return self._resolved(self.definition, None, Report())
        return None

    @property
    def upstream(self) -> SkillTemplate | None:
        """What the overlay is applied to. None where the overlay settles a conflict between packs."""
        return self._below.skill if self._below else None

    @cached_property
    def _now(self) -> tuple[SkillTemplate | None, list[EditWarning]]:
        if not self.drafts.definitions:
            return None, []
        return self._skill_with(self.definition, self.overlay)

    @property
    def is_outdated(self) -> bool:
        """Whether the overlay conflicts with today's upstream, or repeats some of it."""
        return bool(self._now[1])

    @property
    def questions(self) -> list[OpenQuestion]:
        return [it for it in self._now[1] if isinstance(it, OpenQuestion)]

    def current(self, side: Side = "mine") -> SkillTemplate | None:
        if side == "mine" or not (self.questions and self.upstream and self.overlay):
            return self._now[0]
        return self.with_overlay(self.upstream, side)

    def with_overlay(self, skill: SkillTemplate, side: Side = "mine") -> SkillTemplate:
        """`skill` is some version of upstream's."""
        assert self.overlay
        credits = self._below.credits if self._below else ()
        return apply_on_base(skill, credits, self.renderer(self.home), self.overlay, Report(), side)[0]

    def with_files(self, files: Tree) -> tuple[SkillTemplate | None, list[OpenQuestion]]:
        """`files` stand for all of `self.files`. The real loader reads them."""
        folder, report = tempfile.mkdtemp(dir=self.space.scratch), Report()
        is_same = all(
            files.get(it) is self.files.get(it) for it in files | self.files if it.startswith("skills/")
        )
        tree = {name: file for name, file in files.items() if not (is_same and name.startswith("skills/"))}
        if self.definition and self.definition.verbatim:
            tree[PACK_FILE] = File(b"layout: verbatim\n")
        write_tree(folder, tree)
        pack = read_pack(evolve(self.space.project.location, folder=folder), (), report)
        report.raise_errors()
        definition = (
            self.definition if is_same else next((evolve(it, id=self.id) for it in pack.skills), None)
        )
        skill, warnings = self._skill_with(definition, next(iter(pack.overlays), None))
        return skill, [it for it in warnings if isinstance(it, OpenQuestion)]

    def _skill_with(
        self, definition: Draft | None, overlay: Draft | None
    ) -> tuple[SkillTemplate | None, list[EditWarning]]:
        found = self._resolved(definition, overlay, report := Report())
        warnings = [it for it in report.warnings if isinstance(it, EditWarning) and it.pack is self.home]
        return found.skill if found else None, warnings

    def _resolved(self, definition: Draft | None, overlay: Draft | None, report: Report) -> Resolved | None:
        """Resolves only this skill, so the cost does not grow with the pack."""
        definitions = [it for it in self.drafts.definitions if it[1] is not self.definition]
        overlays = [it for it in self.drafts.overlays if it[0] is not self.home]
        if definition:
            definitions.append((self.definer, definition))
        if overlay:
            overlays.append((self.home, overlay))
        resolved = self.space.resolver.merge(SkillDrafts(definitions, overlays), self.target, report)
        report.raise_errors()
        return resolved
