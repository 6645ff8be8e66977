"""Works out which of a skill's powers come from remote sources.

Powers are read off the finished skill. A remote pack can also reach a local skill, through an overlay, a
partial or a variable, so a power is the user's own only if it is there without the remote packs.
"""

from collections.abc import Mapping, Sequence

from attrs import evolve

from skillgen.errors import Report
from skillgen.model.pack import Draft, Pack
from skillgen.model.powers import SkillPowers
from skillgen.model.skill import SkillTemplate
from skillgen.model.targets import Target
from skillgen.resolver.resolve import Loaded, Resolver
from skillgen.templating.variables import Setting, settle_variables
from skillgen.trust.powers import powers_of, scripts_of


class Attribution:
    """`holders` has every pack of the run, with the remote sources that hold it: none for a local pack."""

    def __init__(
        self, loaded: Loaded, holders: Mapping[Pack, list[str]], settings: Sequence[Setting]
    ) -> None:
        self.holders = holders
        self.overlays: dict[str, list[tuple[Pack, Draft]]] = {}
        for pack in loaded.packs:
            for draft in pack.overlays:
                if draft.path not in loaded.selection.excluded:
                    self.overlays.setdefault(draft.id, []).append((pack, draft))
        self.indirect = [
            it for it in loaded.packs if holders[it] and (it.partials or (it.file and it.file.vars))
        ]
        local: dict[Pack, Pack] = {}
        for pack in loaded.packs:
            if not holders[pack]:
                local[pack] = evolve(pack, ancestors=tuple(local[it] for it in pack.ancestors if it in local))
        packs = tuple(local.values())
        self.alone = Resolver(Loaded(packs, settle_variables(packs, settings, Report()), loaded.selection))

    def powers(self, skill: SkillTemplate, definer: Pack, target: Target) -> SkillPowers | None:
        if not (lines := frozenset(powers_of(skill))):
            return None
        overlays = self.overlays.get(skill.id, [])
        own = [_as_written(draft) for pack, draft in overlays if not self.holders[pack]]
        if not self.holders[definer] and (alone := self._without_remote_packs(skill.id, target)):
            own.append(alone)
        if not (lines := lines.difference(*(_surviving(part, skill) for part in own))):
            return None
        direct = [pack for pack in (definer, *(pack for pack, _ in overlays)) if self.holders[pack]]
        sources = dict.fromkeys(key for pack in direct or self.indirect for key in self.holders[pack])
        scripts = {
            path: file.digest() for path, file in scripts_of(skill).items() if f"script {path}" in lines
        }
        return SkillPowers(tuple(sources), lines, scripts)

    def _without_remote_packs(self, skill_id: str, target: Target) -> SkillTemplate | None:
        """If a local overlay cannot be applied without a remote pack, this is the skill with no overlays."""
        drafts = self.alone.drafts_of(skill_id)
        found = self.alone.merge(drafts, target, Report()) or self.alone.merge(
            evolve(drafts, overlays=()), target, Report()
        )
        return found.skill if found else None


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
