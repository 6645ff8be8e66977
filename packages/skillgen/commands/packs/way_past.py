"""Tells how to get past the skills that stop an update."""

from collections import Counter
from collections.abc import Sequence

from skillgen.commands.packs.obstacles import paths_of_files
from skillgen.discovery.offer import path_in_pack
from skillgen.errors import IdClash, Problem, SkillgenError, first_few
from skillgen.model.output import Output
from skillgen.model.pack import Draft, Pack
from skillgen.resolver.resolve import Loaded
from skillgen.run import Run


def build_or_advise(run: Run, loaded: Loaded, old: Loaded | None) -> list[Output]:
    """The user cannot mend a source's own files, so the error also names the way past such a skill."""
    try:
        return run.build(loaded)
    except SkillgenError as error:
        ways_on = []
        for source, names in _to_exclude(error.problems, run, loaded, old).items():
            cause = f"no pin has moved, because of {first_few(names)}"
            fix = f"to move on, add `exclude: [{', '.join(names)}]` to the entry that gives {source}"
            ways_on.append(Problem(run.project.config_path, None, cause, fix))
        raise type(error)(*error.problems, *ways_on) from None


def _to_exclude(
    problems: Sequence[Problem], run: Run, loaded: Loaded, old: Loaded | None
) -> dict[str, list[str]]:
    """The fetched skills that are at fault, by source. Of those that clash, one stays: any old one."""
    had = {_place_of(pack, draft) for pack in (old.packs if old else ()) for draft in pack.skills}
    skills = [(pack, draft) for pack in loaded.packs for draft in pack.skills]
    fetched = [(pack, draft) for pack, draft in skills if run.sources.keys_of(pack.location)]
    clashing = {problem.path for problem in problems if isinstance(problem, IdClash)}
    broken = {problem.path for problem in problems if not isinstance(problem, IdClash)}
    at_fault = [(pack, draft) for pack, draft in fetched if broken & paths_of_files(draft)]
    for skill_id in {draft.id for _, draft in skills if draft.path in clashing}:
        rivals = [(pack, draft) for pack, draft in fetched if draft.id == skill_id]
        new = [it for it in rivals if _place_of(*it) not in had]
        if len(new) == sum(draft.id == skill_id for _, draft in skills):
            new.remove(min(new, key=lambda it: _unlikeliness(path_in_pack(*it))))
        at_fault += new or [(pack, draft) for pack, draft in rivals if draft.path in clashing]
    count = Counter((pack, draft.id) for pack, draft in fetched)
    names: dict[str, set[str]] = {}
    for pack, draft in at_fault:
        # An exclusion names a skill as its source does.
        has_own_id = count[pack, draft.id] == 1 and draft.key not in pack.offer.renamed
        name = draft.id if has_own_id else f"./{path_in_pack(pack, draft)}"
        names.setdefault(pack.location.spec, set()).add(name)
    return {source: sorted(names[source]) for source in sorted(names)}


def _place_of(pack: Pack, draft: Draft) -> tuple[str, str]:
    """The same for a skill at the old pin and at the new."""
    return pack.location.identity, path_in_pack(pack, draft)


def _unlikeliness(path: str) -> tuple[bool, int]:
    """An archived or derived copy tends to lie outside `skills`, or to have the longer path."""
    return "skills" not in path.split("/"), len(path)
