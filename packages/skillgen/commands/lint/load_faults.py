"""What loading and rendering found, as hits of lint's rules."""

import posixpath
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from skillgen.commands.lint.rules import FileHit, Hit
from skillgen.errors import LeftOut, NotRead, Problem, Report
from skillgen.loader.damage import refuse_damaged_partial, resource_conflicts
from skillgen.model.pack import Pack
from skillgen.sources.shapes import is_remote

_RULE_OF_WARNING = {LeftOut: "left-out", NotRead: "not-read"}


def invalid(errors: Iterable[Problem], folder: str) -> Iterator[FileHit]:
    return ((it.path or folder, None, Hit("invalid", it.line, it.cause, it.fix)) for it in errors)


def load_faults(pack: Pack) -> Iterator[FileHit]:
    """Those of all its files. `emit` reports only the faults of the files that it uses."""
    report = Report()
    for draft in (*pack.skills, *pack.overlays):
        report.errors += [*draft.errors, *resource_conflicts(draft.resources)]
    for name, (path, data) in pack.partials.items():
        if not posixpath.basename(name).startswith("."):
            with report.collecting():
                refuse_damaged_partial(data, path)
    return invalid(
        chain(report.errors, pack.data.errors, *pack.data.unreadable.values()), pack.location.folder
    )


def load_warnings(pack: Pack | None, warnings: Sequence[Problem], folder: str) -> Iterator[FileHit]:
    drafts = [*pack.skills, *pack.overlays] if pack else []
    owners = dict.fromkeys(warnings) | {it: draft.id for draft in drafts for it in draft.warnings}
    for problem, skill_id in owners.items():
        # What a fetched pack holds is not this author's to fix.
        if (rule := _RULE_OF_WARNING.get(type(problem))) and not is_remote(problem.path or ""):
            yield problem.path or folder, skill_id, Hit(rule, None, problem.cause, problem.fix)
