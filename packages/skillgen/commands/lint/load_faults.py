"""What loading and rendering found, as hits of lint's rules."""

import posixpath
from collections.abc import Iterator, Sequence
from itertools import chain

from skillgen.commands.lint.rules import FileHit, Hit
from skillgen.errors import LeftOut, NotRead, Problem, Report
from skillgen.loader.damage import refuse_damaged_partial, resource_conflicts
from skillgen.model.pack import Pack
from skillgen.sources.shapes import is_remote


def load_faults(
    pack: Pack | None, folder: str, errors: Sequence[Problem], warnings: Sequence[Problem]
) -> Iterator[FileHit]:
    drafts = [*pack.skills, *pack.overlays] if pack else []
    # A skill that `when` drops is never rendered, but its faults are the pack's all the same.
    for problem in chain(errors, *(draft.errors for draft in drafts), _damaged_files(pack) if pack else ()):
        yield problem.path or folder, None, Hit("invalid", problem.line, problem.cause, problem.fix)
    owners = dict.fromkeys(warnings) | {it: draft.id for draft in drafts for it in draft.warnings}
    for problem, skill_id in owners.items():
        # What a fetched pack holds is not this author's to fix.
        if is_remote(problem.path or ""):
            continue
        if isinstance(problem, LeftOut):
            yield problem.path or folder, skill_id, Hit("left-out", None, problem.cause, problem.fix)
        elif isinstance(problem, NotRead):
            yield problem.path or folder, skill_id, Hit("not-read", None, problem.cause, problem.fix)


def _damaged_files(pack: Pack) -> list[Problem]:
    """Among all its resources, partials and data files. `emit` looks only at those that it uses."""
    report = Report()
    for draft in (*pack.skills, *pack.overlays):
        report.errors += resource_conflicts(draft.resources)
    for name, (path, data) in pack.partials.items():
        if not posixpath.basename(name).startswith("."):
            with report.collecting():
                refuse_damaged_partial(data, path)
    return [*report.errors, *pack.data.errors, *chain.from_iterable(pack.data.unreadable.values())]
