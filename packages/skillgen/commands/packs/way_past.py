"""Tells how to get past the skills that stop an update."""

import os
from collections import Counter
from collections.abc import Sequence

from skillgen.errors import IdClash, Problem, SkillgenError
from skillgen.loader.repository import path_in
from skillgen.model.output import Output
from skillgen.model.pack import Draft, Pack
from skillgen.resolver.resolve import Loaded
from skillgen.run import Run


def build_or_advise(run: Run, loaded: Loaded, old: Loaded | None) -> list[Output]:
    """The user cannot mend a source's own files, so the error also names the way past such a skill."""
    try:
        return run.build(loaded)
    except SkillgenError as error:
        if not (names := ", ".join(_to_exclude(error.problems, run, loaded, old))):
            raise
        fix = f"to move on, add `exclude: [{names}]` to the source's entry"
        way_on = Problem(run.project.config_path, None, f"no pin has moved, because of {names}", fix)
        raise type(error)(*error.problems, way_on) from None


def _to_exclude(problems: Sequence[Problem], run: Run, loaded: Loaded, old: Loaded | None) -> list[str]:
    """The fetched skills that are at fault. In a clash that is the new one, so that the old one stays."""

    def place_of(pack: Pack, draft: Draft) -> tuple[str, str]:
        return pack.location.identity, path_in(os.path.dirname(draft.path), pack.location.folder)

    had = {place_of(pack, draft) for pack in (old.packs if old else ()) for draft in pack.skills}
    skills = [(pack, draft) for pack in loaded.packs for draft in pack.skills]
    fetched = [(pack, draft) for pack, draft in skills if run.sources.keys_of(pack.location)]
    clashing = {problem.path for problem in problems if isinstance(problem, IdClash)}
    broken = {problem.path for problem in problems if not isinstance(problem, IdClash)}
    at_fault = [(pack, draft) for pack, draft in fetched if draft.path in broken]
    for skill_id in {draft.id for _, draft in skills if draft.path in clashing}:
        rivals = [(pack, draft) for pack, draft in fetched if draft.id == skill_id]
        new = [it for it in rivals if place_of(*it) not in had]
        at_fault += new or [(pack, draft) for pack, draft in rivals if draft.path in clashing]
    count = Counter((pack, draft.id) for pack, draft in fetched)
    return sorted(
        {it.id if count[pack, it.id] == 1 else f"./{place_of(pack, it)[1]}" for pack, it in at_fault}
    )
