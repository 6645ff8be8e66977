"""What a command does about edits that conflict with upstream: it finishes the rest, and then fails."""

import os
from collections.abc import Collection, Sequence

from skillgen.errors import ConflictError, Problem
from skillgen.overlays.unsettled import OpenQuestion, Unsettled
from skillgen.run import Run
from skillgen.writer.generated import sparing
from skillgen.writer.plan import Plan


def sparing_unsettled(plans: Sequence[Plan], run: Run) -> list[Plan]:
    """A skill with a conflict keeps the files that it has. It is written only where there are none."""
    ids = {it.skill_id for it in open_questions(run) if isinstance(it, Unsettled)}
    return [sparing(plan, ids & plan.before.keys()) if ids and plan.ownership else plan for plan in plans]


def raise_unsettled(run: Run, done: str = "", is_check: bool = False) -> None:
    """Call it once the run is closed. `done` says what the command did all the same."""
    if found := [it for it in open_questions(run) if is_check or isinstance(it, Unsettled)]:
        summary = to_settle({it.skill_id for it in found}, run, done)
        raise ConflictError(*run.sources.reworded(found), summary)


def open_questions(run: Run) -> list[OpenQuestion]:
    """Those of the project's own overlays. In anyone else's pack, they stay warnings."""
    return [
        it
        for it in run.report.warnings
        if isinstance(it, OpenQuestion)
        and (
            it.pack.location.kind == "project"
            or os.path.realpath(it.pack.location.folder) == os.path.realpath(run.project.root)
        )
    ]


def to_settle(ids: Collection[str], run: Run, done: str = "") -> Problem:
    cause = f"edits conflict with upstream in {', '.join(sorted(ids))}" + (f"; {done}" if done else "")
    command = run.project.command("settle")
    fix = f"keep yours with `{command} --mine`, take upstream's with --upstream, or merge by hand with --edit"
    return Problem(None, None, cause, fix)
