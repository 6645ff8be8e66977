"""Replaces the template of each family with one draft for each of its items."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from attrs import evolve

from skillgen.errors import Report, fault, slashed, suggest
from skillgen.model.names import ID_RULE, is_id, make_id
from skillgen.model.pack import Draft, Member, Pack, each_changed
from skillgen.templating.render import Engines
from skillgen.templating.variables import Setting, settle_variables

if TYPE_CHECKING:
    from skillgen.templating.families import Family


def expand_families(packs: tuple[Pack, ...], settings: Iterable[Setting], report: Report) -> tuple[Pack, ...]:
    """Raises if a family's members are not known, since all that follows from that would be noise."""
    with_families = [pack for pack in packs if pack.file and pack.file.families]
    if not with_families:
        return packs
    of_variables, own = Report(), Report()
    engines = Engines(settle_variables(packs, settings, of_variables))
    skills = {pack: _expanded(pack, engines, own) for pack in with_families}
    if own.errors:
        report.errors += [*of_variables.errors, *own.errors]
        report.raise_errors()

    def with_members(pack: Pack) -> Pack:
        if pack not in skills:
            return pack
        return evolve(pack, skills=tuple(skills[pack]), family_templates=tuple(_templates(pack).values()))

    return each_changed(packs, with_members)


def _templates(pack: Pack) -> dict[str, Draft]:
    """The template of each family that has one."""
    names = pack.file.families if pack.file else {}
    return {draft.id: draft for draft in pack.skills if draft.templated and draft.id in names}


def _expanded(pack: Pack, engines: Engines, report: Report) -> Sequence[Draft]:
    families, templates = engines.families.declared_by(pack), _templates(pack)
    drafts = [draft for draft in pack.skills if draft is not templates.get(draft.id)]
    taken: dict[str, Draft] = {draft.id: draft for draft in drafts}
    for name, family in families.items():
        with report.collecting():
            if name not in templates:
                others = [draft.id for draft in pack.skills if draft.templated]
                cause = f'the family "{name}" has no template skills/{name}/SKILL.md.jinja'
                raise fault(family.path, family.line, cause, suggest(name, others, "Templates"))
            for draft in _members(family, templates[name], pack, engines):
                if (rival := taken.setdefault(draft.id, draft)) is not draft:
                    both = " and ".join(_described(it, pack, engines) for it in (rival, draft))
                    fix = 'change one item, or make "id" tell them apart'
                    raise fault(family.path, family.id_line, f'{both} both have the id "{draft.id}"', fix)
                drafts.append(draft)
    return drafts


def _members(family: "Family", template: Draft, pack: Pack, engines: Engines) -> Iterator[Draft]:
    for index, item in enumerate(engines.families.items(pack, family, template)):
        skill_id = engines.families.member_id(pack, family, template, index)
        if not is_id(skill_id):
            cause = f'{family.describe(index, item)} gets the id "{skill_id}", which is not valid'
            made = make_id(skill_id)
            fix = f'{ID_RULE}; the filter "slug" would make it "{made}"' if made else ID_RULE
            raise fault(family.path, family.id_line, cause, fix)
        yield template._replace(id=skill_id, member=Member(family.name, index, skill_id))


def _described(draft: Draft, pack: Pack, engines: Engines) -> str:
    if not draft.member:
        return f"the skill in {slashed(os.path.dirname(draft.path))}"
    family, index = engines.families.declared_by(pack)[draft.member.family], draft.member.place
    return family.describe(index, engines.families.items(pack, family, draft)[index])
