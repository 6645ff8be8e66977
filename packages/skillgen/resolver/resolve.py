"""Merges packs into one set of skills."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from attrs import evolve

from skillgen.errors import IdClash, Problem, Report, RequiredSkill, SkillgenError, fault, slashed, suggest
from skillgen.files.tree import same_tree
from skillgen.loader.resources import resource_conflicts
from skillgen.model.pack import Draft, EditConflict, Pack
from skillgen.model.skill import SkillTemplate
from skillgen.model.targets import Target
from skillgen.resolver.selection import Selection, folder_in_pack
from skillgen.sources.shapes import is_beside_its_plugin
from skillgen.templating.render import Engines, Renderer
from skillgen.templating.variables import Values

if TYPE_CHECKING:
    from skillgen.model.skill import Credit

PackDrafts = Sequence[tuple[Pack, Draft]]


class Loaded(NamedTuple):
    """All that resolving depends on."""

    packs: Sequence[Pack]
    values: Values
    selection: Selection


class SkillDrafts(NamedTuple):
    """What the packs hold for one skill id, in load order."""

    definitions: PackDrafts = ()
    overlays: PackDrafts = ()


class Resolved(NamedTuple):
    skill: SkillTemplate
    pack: Pack
    """The pack that defines it."""
    credits: "Callable[[], tuple[Credit, ...]]" = tuple
    """Gives the parts that overlays and edits changed. Every other part is from `skill.path`."""
    conflicts: tuple[EditConflict, ...] = ()


class _Renderers(dict[Pack, Renderer]):
    """The renderers of one skill for one target, each made when its pack is first asked for."""

    def __init__(self, engines: Engines, target: Target) -> None:
        self.engines, self.target = engines, target

    def __missing__(self, pack: Pack) -> Renderer:
        self[pack] = Renderer(pack, self.engines, self.target)
        return self[pack]


class Resolver:
    """Resolves each selected skill apart from the others.

    `ids` are in order. They include each skill that the project's `skills` leaves out but that may be
    required: resolving one of those gives no skill, and at most an error.
    """

    def __init__(self, loaded: Loaded) -> None:
        self.selection = loaded.selection
        self.engines = Engines(loaded.values)
        self.definitions: dict[str, list[tuple[Pack, Draft]]] = {}
        self.overlays: dict[str, list[tuple[Pack, Draft]]] = {}
        for pack in loaded.packs:
            for drafts, by_id in ((pack.skills, self.definitions), (pack.overlays, self.overlays)):
                for draft in drafts:
                    by_id.setdefault(draft.id, []).append((pack, draft))
            for draft in pack.skills:
                if draft.member and draft.key not in self.selection.excluded:
                    self.engines.members[draft.id] = pack, draft
        is_by_list = self.selection.is_by_list
        self.ids = sorted(
            skill_id
            for skill_id in self.definitions.keys() | self.overlays.keys()
            if self.selection.has(skill_id) or (is_by_list and self._may_be_required(skill_id))
        )

    def drafts_of(self, skill_id: str) -> SkillDrafts:
        return SkillDrafts(self.definitions.get(skill_id, ()), self.overlays.get(skill_id, ()))

    def all(self, targets: Sequence[Target], report: Report) -> Iterator[Resolved]:
        """The selected skills in id order, each as the first target that gets it has it."""
        for skill_id in self.ids:
            if resolved := next(filter(None, self.for_targets(skill_id, targets, report)), None):
                report.warnings += (it.problem for it in resolved.conflicts)
                yield resolved

    def for_targets(self, skill_id: str, targets: Sequence[Target], report: Report) -> list[Resolved | None]:
        """The skill for each target in turn. If it reads nothing of the target, it is resolved only once."""
        drafts, found = self.drafts_of(skill_id), Report()
        versions: list[Resolved | None] = []
        shared: dict[tuple[bool, ...], Resolved | None] = {}
        for target in targets:
            present = tuple(self.selection.sends(draft.key, target) for _, draft in drafts.definitions)
            if present in shared:
                versions.append(shared[present])
                continue
            renderers, resolved = _Renderers(self.engines, target), None
            with found.collecting():
                if self.selection.has(skill_id):
                    resolved = self._merged(drafts, renderers, found)
                else:
                    check_not_required(drafts.definitions, drafts.overlays, self.selection, renderers)
            if not any(renderer.read_target for renderer in renderers.values()):
                shared[present] = resolved
            versions.append(resolved)
        report.errors += dict.fromkeys(found.errors)
        report.warnings += dict.fromkeys(found.warnings)
        return versions

    def merge(self, drafts: SkillDrafts, target: Target, report: Report) -> Resolved | None:
        """None for a skill that is left out, or that has a fault, which goes to `report`."""
        with report.collecting():
            return self._merged(drafts, _Renderers(self.engines, target), report)
        return None

    def _may_be_required(self, skill_id: str) -> bool:
        drafts = self.drafts_of(skill_id)
        return mentions_required(drafts.definitions) or mentions_required(drafts.overlays)

    def _merged(self, drafts: SkillDrafts, renderers: _Renderers, report: Report) -> Resolved | None:
        selection, defined = self.selection, drafts.definitions
        kept = [(pack, draft) for pack, draft in defined if draft.key not in selection.excluded]
        is_excluded = bool(defined) and not kept
        live = [
            (renderers[pack], draft)
            for pack, draft in (() if is_excluded else drafts.overlays)
            if draft.path not in selection.excluded and _has_skill_to_change(pack, draft, defined, selection)
        ]
        here = [it for it in kept if selection.sends(it[1].key, renderers.target)]
        if here and len(here) < len(kept):
            # An id means one skill in the whole project, since its edits and its consent go by the id.
            _winners(kept, renderers, Report())
        if not (winners := _winners(here, renderers, report)):
            if len(kept) < len(defined) and len(here) == len(kept):
                check_not_required(defined, drafts.overlays, selection, renderers)
            return None
        resolved = winners[0]
        if live:
            from skillgen.edits.merge import apply_changes

            edited = apply_changes(resolved.skill, [winner.pack for winner in winners], live, report)
            resolved = Resolved(edited.skill, resolved.pack, edited.credits, edited.conflicts)
        if not resolved.skill.required and all(draft.key in pack.offer.if_required for pack, draft in here):
            return None
        # Checked last, so that an overlay can replace a file that is damaged upstream.
        if problems := resource_conflicts(resolved.skill.resources):
            raise SkillgenError(*problems)
        return resolved


def _winners(defined: PackDrafts, renderers: _Renderers, report: Report) -> list[Resolved]:
    """The definitions that no extending pack replaces. They must all be the same."""
    winners: list[Resolved] = []
    problems: list[Problem] = []
    for pack, draft in reversed(defined):
        if winners and any(pack in winner.pack.ancestors for winner in winners):
            continue
        try:
            if draft.builds:
                renderers[pack].read.add("target")
                draft = draft.builds.get(renderers.target.name, draft)
            if skill := renderers[pack].skill(draft):
                if draft.paths or draft.verbatim:
                    keeps_bytes = draft.verbatim and not is_beside_its_plugin(pack.location)
                    skill = evolve(skill, paths=None if keeps_bytes else draft.paths)
                winners.insert(0, Resolved(skill, pack))
                report.warnings += renderers[pack].warnings
        except SkillgenError as error:
            problems += error.problems
    if problems:
        raise SkillgenError(*problems)
    for rival in winners[1:]:
        if not _same(winners[0].skill, rival.skill):
            raise _defined_twice(winners[0], rival)
    return winners


def _same(one: SkillTemplate, other: SkillTemplate) -> bool:
    like_one = evolve(other, source=one.source, source_pack_id=one.source_pack_id, resources=one.resources)
    return one == like_one and same_tree(dict(one.resources), dict(other.resources))


def _defined_twice(one: Resolved, other: Resolved) -> SkillgenError:
    skill_id = one.skill.id
    if one.pack is other.pack:
        cause = f'the skill "{skill_id}" is also defined, differently, in {slashed(str(one.skill.path))}'
        first, second = (folder_in_pack(r.pack, str(r.skill.path)) for r in (one, other))
        fix = f"rename one, or exclude {first} or {second}"
    else:
        first, second = (
            r.pack.location.spec if one.pack.name == other.pack.name else r.pack.name for r in (one, other)
        )
        path = slashed(str(one.skill.path))
        cause = f'packs "{first}" ({path}) and "{second}" define "{skill_id}" differently'
        fix = (
            f"exclude {first}/{skill_id} or {second}/{skill_id}, or define it in .skillgen/skills/{skill_id}/"
        )
    return SkillgenError(IdClash(other.skill.path, other.skill.line("name"), cause, fix))


def _has_skill_to_change(pack: Pack, overlay: Draft, defined: PackDrafts, selection: Selection) -> bool:
    """False for an overlay that this run ignores. Raises for any other that has no skill in reach."""
    if any(pack.sees(owner) for owner, _ in defined):
        return True
    if not pack.location.identity and overlay.id in selection.ignored_overlays:
        return False
    if defined:
        owner = defined[0][0].name
        cause = f'"{overlay.id}" is a skill of the pack "{owner}", which "{pack.name}" does not extend'
        raise fault(overlay.path, 1, cause, f'add {owner} to "extends" in pack.yaml')
    known = [draft.id for owner in (*pack.ancestors, pack) for draft in owner.skills]
    fix = suggest(overlay.id, known, "Skills in reach")
    if (overlay.edits or overlay.old_files) and pack.location.kind == "project":
        fix = "its pack no longer has it: keep it with `skillgen adopt` if it is still in an agent's folder, "
        fix += "or delete this"
    raise fault(overlay.path, 1, f'no skill "{overlay.id}" to change', fix)


def mentions_required(drafts: Sequence[tuple[Pack, Draft]]) -> bool:
    return any("required" in draft.head.values for _, draft in drafts)


def check_not_required(
    definitions: Sequence[tuple[Pack, Draft]],
    overlays: Sequence[tuple[Pack, Draft]],
    selection: Selection,
    renderers: Mapping[Pack, Renderer],
) -> None:
    """For a skill that `exclude` or the project's `skills` leaves out.

    Only its `when` and `required` are rendered, so that its other faults block nothing.
    """
    if not mentions_required([*definitions, *overlays]):
        return
    overlays = [(pack, draft) for pack, draft in overlays if not selection.excludes_by_pack(draft)]
    for pack, draft in _standing(definitions, renderers):
        own = [(pack, draft)] if draft.templated else []
        above = [(owner, overlay) for owner, overlay in overlays if owner.sees(pack)]
        for owner, said in reversed(own + above):
            renderer = renderers[owner]
            if "required" in said.head.values and (said is draft or renderer.when_holds(said)):
                if renderer.is_required(said):
                    raise _refusal(owner, draft, said, selection)
                break


def _standing(
    definitions: Sequence[tuple[Pack, Draft]], renderers: Mapping[Pack, Renderer]
) -> Sequence[tuple[Pack, Draft]]:
    """The definitions that the run would use if the skill were not left out."""
    standing: list[tuple[Pack, Draft]] = []
    for pack, draft in reversed(definitions):
        if any(pack in winner.ancestors for winner, _ in standing):
            continue
        try:
            holds = not draft.templated or renderers[pack].when_holds(draft)
        except SkillgenError:
            holds = True  # A faulty `when` is no reason to stop, nor to let a required skill go.
        if holds:
            standing.append((pack, draft))
    return standing


def _refusal(pack: Pack, skill: Draft, said: Draft, selection: Selection) -> SkillgenError:
    """`said` is the template or overlay of `pack` that makes the skill required."""
    if named := selection.excluded.get(skill.key):
        wrong, remedy = "cannot be excluded", "keep it"
    else:
        named, wrong, remedy = selection.listed[0], '"skills" leaves it out', "add it to the list"
    place = (named.path, named.line) if named.path else (said.path, said.head.values.line("required"))
    fix = f'{remedy}, or write "required: false" in an overlay: .skillgen/overlays/{skill.id}.md'
    cause = f'"{skill.id}" is required by the pack "{pack.name}", and {wrong}'
    return SkillgenError(RequiredSkill(*place, cause, fix))
