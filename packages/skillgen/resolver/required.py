"""Refuses to leave out a skill that its pack requires.

Only `when` and `required` of such a skill are rendered, so that its other faults block nothing.
"""

from collections.abc import Mapping, Sequence

from skillgen.errors import RequiredSkill, SkillgenError
from skillgen.model.pack import Draft, Pack
from skillgen.resolver.selection import Selection
from skillgen.templating.render import Renderer


def mentions_required(drafts: Sequence[tuple[Pack, Draft]]) -> bool:
    return any("required" in draft.head.values for _, draft in drafts)


def check_not_required(
    definitions: Sequence[tuple[Pack, Draft]],
    overlays: Sequence[tuple[Pack, Draft]],
    selection: Selection,
    renderers: Mapping[Pack, Renderer],
) -> None:
    """For a skill that `exclude` or the project's `skills` leaves out."""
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
