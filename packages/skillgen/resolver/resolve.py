"""Merges packs into one set of skills."""

from collections.abc import Iterator, Sequence

from attrs import evolve, frozen

from skillgen.errors import Problem, Report, SkillgenError, fault, suggest
from skillgen.files.tree import same_tree
from skillgen.model.credit import Credit
from skillgen.model.pack import Draft, Pack
from skillgen.model.skill import SkillTemplate
from skillgen.model.targets import Target
from skillgen.resolver.selection import Selection, folder_in_pack
from skillgen.templating.render import Renderer
from skillgen.templating.variables import Values
from skillgen.yaml.reader import as_flag

PackDrafts = Sequence[tuple[Pack, Draft]]


@frozen
class Loaded:
    """All that resolving depends on."""

    packs: Sequence[Pack]
    values: Values
    selection: Selection


@frozen
class SkillDrafts:
    """What the packs hold for one skill id, in load order."""

    definitions: PackDrafts = ()
    overlays: PackDrafts = ()


@frozen
class Resolved:
    skill: SkillTemplate
    pack: Pack
    """The pack that defines it."""
    credits: tuple[Credit, ...] = ()
    """The parts that overlays changed. Every other part is from `skill.path`."""


class Resolver:
    """Resolves each selected skill apart from the others. `ids` are in order."""

    def __init__(self, loaded: Loaded) -> None:
        self.selection = loaded.selection
        self.renderers = {pack: Renderer(pack, loaded.values) for pack in loaded.packs}
        self.definitions: dict[str, list[tuple[Pack, Draft]]] = {}
        self.overlays: dict[str, list[tuple[Pack, Draft]]] = {}
        for pack in loaded.packs:
            for drafts, by_id in ((pack.skills, self.definitions), (pack.overlays, self.overlays)):
                for draft in drafts:
                    by_id.setdefault(draft.id, []).append((pack, draft))
        self.ids = sorted(filter(self.selection.has, self.definitions.keys() | self.overlays.keys()))

    def drafts_of(self, skill_id: str) -> SkillDrafts:
        return SkillDrafts(self.definitions.get(skill_id, ()), self.overlays.get(skill_id, ()))

    def all(self, target: Target, report: Report) -> Iterator[Resolved]:
        """The selected skills in id order, one at a time."""
        return filter(None, (self.merge(self.drafts_of(skill_id), target, report) for skill_id in self.ids))

    def for_targets(self, skill_id: str, targets: Sequence[Target], report: Report) -> list[Resolved | None]:
        """The skill for each target in turn."""
        return [self.merge(self.drafts_of(skill_id), targets[0], report)] * len(targets)

    def merge(self, drafts: SkillDrafts, target: Target, report: Report) -> Resolved | None:
        """None for a skill that is left out, or that has a fault, which goes to `report`."""
        try:
            return self._merged(drafts.definitions, drafts.overlays, report)
        except SkillgenError as error:
            report.errors += error.problems
            return None

    def _merged(self, defined: PackDrafts, patches: PackDrafts, report: Report) -> Resolved | None:
        selection = self.selection
        kept = [(pack, draft) for pack, draft in defined if draft.path not in selection.excluded]
        if defined and not kept:
            _check_not_required(defined, patches, selection)
            return None
        live = [
            (self.renderers[pack], draft)
            for pack, draft in patches
            if draft.path not in selection.excluded and _has_subject(pack, draft, defined, selection)
        ]
        winners = _winners(kept, self.renderers, report)
        if not (winners and live):
            return winners[0] if winners else None
        from skillgen.overlays.merge import apply_overlays

        skill, credits = apply_overlays(winners[0].skill, [winner.pack for winner in winners], live, report)
        return Resolved(skill, winners[0].pack, credits)


def _winners(defined: PackDrafts, renderers: dict[Pack, Renderer], report: Report) -> list[Resolved]:
    """The definitions that no extending pack replaces. They must all be the same."""
    winners: list[Resolved] = []
    problems: list[Problem] = []
    for pack, draft in reversed(defined):
        if winners and any(pack in winner.pack.ancestors for winner in winners):
            continue
        try:
            if skill := renderers[pack].skill(draft):
                winners.insert(0, Resolved(skill, pack))
                report.warnings += draft.warnings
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
        cause = f'the skill "{skill_id}" is also defined, differently, in {one.skill.path}'
        first, second = (folder_in_pack(r.pack, str(r.skill.path)) for r in (one, other))
        fix = f"rename one, or exclude {first} or {second}"
    else:
        first, second = (
            r.pack.location.spec if one.pack.name == other.pack.name else r.pack.name for r in (one, other)
        )
        cause = f'packs "{first}" ({one.skill.path}) and "{second}" define "{skill_id}" differently'
        fix = (
            f"exclude {first}/{skill_id} or {second}/{skill_id}, or define it in .skillgen/skills/{skill_id}/"
        )
    return fault(other.skill.path, other.skill.line("name"), cause, fix)


def _check_not_required(defined: PackDrafts, patches: PackDrafts, selection: Selection) -> None:
    """Reads `required` unrendered, since nothing else of an excluded skill may block a run."""
    pack, draft = defined[-1]
    said = [draft] * draft.templated + [overlay for owner, overlay in patches if owner.sees(pack)]
    last = next((d for d in reversed(said) if "required" in d.head.values), None)
    if last and as_flag(last.head.values["required"]):
        named = selection.excluded[draft.path]
        place = (named.path, named.line) if named.path else (last.path, last.head.values.line("required"))
        cause = f'"{draft.id}" is required by the pack "{pack.name}", and cannot be excluded'
        raise fault(
            *place, cause, f"keep it, or change it with an overlay in .skillgen/overlays/{draft.id}.md"
        )


def _has_subject(pack: Pack, overlay: Draft, defined: PackDrafts, selection: Selection) -> bool:
    if any(pack.sees(owner) for owner, _ in defined):
        return True
    if pack.location.kind == "project" and overlay.id in selection.ignored_overlays:
        return False
    if defined:
        owner = defined[0][0].name
        cause = f'"{overlay.id}" is a skill of the pack "{owner}", which "{pack.name}" does not extend'
        raise fault(overlay.path, 1, cause, f'add {owner} to "extends" in pack.yaml')
    known = [draft.id for owner in (*pack.ancestors, pack) for draft in owner.skills]
    raise fault(
        overlay.path, 1, f'no skill "{overlay.id}" to change', suggest(overlay.id, known, "Skills in reach")
    )
