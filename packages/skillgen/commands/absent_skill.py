"""Says why a skill that a pack has is not among a project's skills."""

from skillgen.errors import SkillgenError, fault
from skillgen.resolver.resolve import Loaded


def absent_skill(skill_id: str, loaded: Loaded, targets: str) -> SkillgenError:
    """`targets` names the agents that it was resolved for."""
    for draft in (it for pack in loaded.packs for it in pack.skills if it.id == skill_id):
        if named := loaded.selection.excluded.get(draft.key):
            fix = 'to get it, take it out of "exclude"' if named.path else "leave out --exclude"
            return fault(named.path, named.line, f'"{skill_id}" is excluded', fix)
    cause = f'"{skill_id}" is not written for {targets}: its "when" is false, or it renders to nothing'
    return fault(None, None, cause, "try another --target or --var; `skillgen list` shows what is written")
