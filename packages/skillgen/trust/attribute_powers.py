"""Works out which powers a run's remote sources are behind.

Powers are read off the finished skills. A remote pack can also reach a local skill, through an overlay, a
partial or a variable, so a power is the user's own only if it is there without the remote packs.
"""

import copy
from collections.abc import Sequence
from typing import NamedTuple

from attrs import evolve

from skillgen.errors import Report
from skillgen.model.pack import Draft, Pack
from skillgen.model.skill import SkillTemplate
from skillgen.resolver.resolve import Resolved, resolve
from skillgen.resolver.selection import Selection
from skillgen.templating.variables import Setting, settle_variables
from skillgen.trust.lockfile import Powers, Scripts
from skillgen.trust.powers import powers_of, scripts_of


class Used(NamedTuple):
    """What one source is behind in this run."""

    powers: Powers
    scripts: Scripts


def remote_powers(
    skills: Sequence[Resolved],
    sources: dict[Pack, list[str]],
    settings: Sequence[Setting],
    selection: Selection,
) -> dict[str, Used]:
    """By source. `sources` has every pack, in load order, with the remote sources that hold it."""
    local = [pack for pack, keys in sources.items() if not keys]
    indirect = [
        pack for pack, keys in sources.items() if keys and (pack.partials or (pack.file and pack.file.vars))
    ]
    overlays: dict[str, list[tuple[Pack, Draft]]] = {}
    for pack in sources:
        for draft in pack.overlays:
            overlays.setdefault(draft.id, []).append((pack, draft))
    only = frozenset(skill.id for skill, pack, _ in skills if pack in local)
    alone = _resolved_alone(local, settings, selection._replace(only=only))
    found: dict[str, Used] = {}
    for skill, definer, _ in skills:
        patches = [it for it in overlays.get(skill.id, []) if it[1].path not in selection.excluded]
        own = [_as_written(draft) for pack, draft in patches if pack in local]
        own += [alone[skill.id]] if skill.id in alone else []
        powers = frozenset(powers_of(skill)).difference(*(_surviving(part, skill) for part in own))
        direct = [pack for pack in (definer, *(pack for pack, _ in patches)) if sources[pack]]
        scripts = {
            f"{skill.id}/{path}": file.digest()
            for path, file in scripts_of(skill).items()
            if f"script {path}" in powers
        }
        for pack in (direct or indirect) if powers else ():
            for key in sources[pack]:
                used = found.setdefault(key, Used({}, {}))
                used.powers[skill.id] = powers
                used.scripts.update(scripts)
    return found


def _resolved_alone(
    local: list[Pack], settings: Sequence[Setting], selection: Selection
) -> dict[str, SkillTemplate]:
    """A skill or overlay that cannot be rendered without a remote pack is left out."""
    copies = {pack: copy.copy(pack) for pack in local}
    for pack in copies.values():
        pack.ancestors = [copies[ancestor] for ancestor in pack.ancestors if ancestor in copies]
    packs, ignored = list(copies.values()), Report()
    values = settle_variables(packs, settings, ignored)
    found = {skill.id: skill for skill, _, _ in resolve(packs, values, selection, ignored)}
    for pack in packs:
        pack.overlays = []
    rest = selection._replace(only=frozenset(selection.only or ()).difference(found))
    return found | {skill.id: skill for skill, _, _ in resolve(packs, values, rest, ignored)}


def _as_written(overlay: Draft) -> SkillTemplate:
    """What an overlay spells out. A power that it builds with Jinja will not match."""
    values = overlay.head.values
    tools = values.get("allowed-tools")
    tools = tools.get("add") if isinstance(tools, dict) else tools
    return SkillTemplate(
        id=overlay.id,
        content=overlay.body,
        allowed_tools=tools,
        fields={"hooks": values.get("hooks")},
        resources=overlay.resources,
    )


def _surviving(own: SkillTemplate, final: SkillTemplate) -> tuple[str, ...]:
    """A script is known by its path, so it stays the user's own only while no pack replaces it."""
    kept = {path: file for path, file in own.resources.items() if final.resources.get(path) == file}
    return powers_of(evolve(own, resources=kept))
