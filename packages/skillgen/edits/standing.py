"""How one skill stands before `adopt`: what it is without the user's edits, and which pack takes them."""

from collections.abc import Mapping
from typing import NamedTuple

from skillgen.edits.merge import MergedFile, merge_edits, page_file, problems_of
from skillgen.emitter.emit import describe, emit_skill
from skillgen.errors import Problem, Report
from skillgen.files.tree import Tree
from skillgen.merge.placed import Side
from skillgen.model.pack import Draft, EditedFile, Pack
from skillgen.model.skill import SKILL_FILE, SkillTemplate
from skillgen.model.targets import Target
from skillgen.project.config import Project
from skillgen.resolver.resolve import Loaded, Resolver, SkillDrafts


class Homes(NamedTuple):
    """The packs that the user can write to."""

    resolver: Resolver
    project: Pack
    published: Pack | None
    """The pack whose own repository the project is."""

    def edited_ids(self) -> set[str]:
        packs = filter(None, (self.project, self.published))
        return {draft.id for pack in packs for draft in pack.overlays if draft.edits}


def homes_of(loaded: Loaded, project: Project) -> Homes:
    packs = tuple(loaded.packs)
    if not any(pack.location.kind == "project" for pack in packs):
        packs = (*packs, Pack(project.own_pack, ancestors=packs))
    here = (it for it in packs[:-1] if project.owns(it))
    return Homes(Resolver(loaded._replace(packs=packs)), packs[-1], next(here, None))


class Standing:
    """`home` is the pack that takes an edit. `definition` is the skill's source, if the user owns that."""

    def __init__(self, homes: Homes, skill_id: str) -> None:
        self.homes, self.id = homes, skill_id
        self.drafts = drafts = homes.resolver.drafts_of(skill_id)
        project, published = homes.project, homes.published
        is_private = any(pack is project for pack, _ in (*drafts.definitions, *drafts.overlays))
        self.home = project
        if published and published.file and not is_private:
            # A skill that upstream removed has only its overlays left.
            packs = (it for it, _ in drafts.definitions or drafts.overlays)
            self.home = published if any(map(published.sees, packs)) else project
        self.overlay = next((draft for pack, draft in drafts.overlays if pack is self.home), None)
        self.edits: Mapping[str, EditedFile] = self.overlay.edits if self.overlay else {}
        # A family's template is shared, so an edit of one member cannot go into it.
        own = [it for it in drafts.definitions if it[0] in (project, published) and not it[1].member]
        self.definition = own[-1][1] if own else None
        self._upstream: dict[Target, SkillTemplate | None] = {}

    @property
    def keeper(self) -> Pack:
        """The pack that takes the whole skill, if there is nothing to merge an edit with."""
        return self.homes.project if self.drafts.definitions else self.home

    def upstream(self, target: Target) -> SkillTemplate | None:
        """The skill with everything but the edits of `home`. None if the target does not get it."""
        if target not in self._upstream:
            self._upstream[target] = self.with_source(self.definition, target)
        return self._upstream[target]

    def with_source(self, source: Draft | None, target: Target) -> SkillTemplate | None:
        """What `upstream` would be if `source` stood in the place of `definition`."""
        if not self.drafts.definitions:
            return None
        drafts = SkillDrafts(
            [
                (pack, source if source and it is self.definition else it)
                for pack, it in self.drafts.definitions
            ],
            [(pack, it._replace(edits={}) if pack is self.home else it) for pack, it in self.drafts.overlays],
        )
        resolved = self.homes.resolver.merge(drafts, target, report := Report())
        report.raise_errors()
        return resolved.skill if resolved else None

    def bare(self, target: Target) -> SkillTemplate | None:
        """The skill without the overlay of `home` either."""
        others = [it for it in self.drafts.overlays if it[0] is not self.home]
        resolved = self.homes.resolver.merge(self.drafts._replace(overlays=others), target, Report())
        return resolved.skill if resolved else None

    def conflicts(self, target: Target) -> list[Problem]:
        return [
            it
            for name, merged in self.merged(target).items()
            for it in problems_of(self.id, self.edits[name], merged)
        ]

    def merged(self, target: Target) -> dict[str, MergedFile]:
        """How each stored edit merges today."""
        upstream = self.upstream(target) if self.edits else None
        return merge_edits(upstream, self.edits)[1] if upstream else {}

    def current(self, target: Target, side: Side = "mine") -> SkillTemplate | None:
        upstream = self.upstream(target)
        return upstream and merge_edits(upstream, self.edits, side)[0]

    def files(self, target: Target, side: Side = "mine") -> Tree:
        """Those of `current`, in the form that edits are kept in."""
        upstream = self.upstream(target)
        assert upstream
        skill, merged = merge_edits(upstream, self.edits, side)
        # The merged page still has what a template's layout leaves out, such as a comment among the fields.
        page = merged[SKILL_FILE].file if SKILL_FILE in merged else None
        return {SKILL_FILE: page or page_file(skill), **skill.resources}


def files_of(skill: SkillTemplate) -> Tree:
    """In the form that edits are kept in."""
    return {SKILL_FILE: page_file(skill), **skill.resources}


def files_for(skill: SkillTemplate | None, target: Target) -> Tree:
    """As they are generated."""
    return emit_skill(skill, describe(skill), target, Report()) if skill else {}
