"""What a command does about edits that conflict with upstream: it finishes the rest, and then fails."""

from collections.abc import Sequence

from skillgen.errors import ConflictError, Problem
from skillgen.overlays.unsettled import HeldBack, Unsettled
from skillgen.run import Run
from skillgen.writer.plan import Plan
from skillgen.writer.skills import sparing


def sparing_unsettled(plans: Sequence[Plan], run: Run) -> list[Plan]:
    """A skill with a conflict keeps the files that it has. It is written only where there are none."""
    ids = {it.skill_id for it in run.report.warnings if isinstance(it, Unsettled)}
    return [sparing(plan, ids & plan.before.keys()) if ids and plan.ownership else plan for plan in plans]


def raise_unsettled(run: Run, done: str = "", is_check: bool = False) -> None:
    """Call it once the run is closed. `done` says what the command did all the same."""
    kinds = (Unsettled, HeldBack) if is_check else (Unsettled,)
    if found := [it for it in run.report.warnings if isinstance(it, kinds)]:
        ids = sorted({it.skill_id for it in found})
        cause = f"edits conflict with upstream in {', '.join(ids)}" + (f"; {done}" if done else "")
        raise ConflictError(*run.sources.reworded(found), Problem(None, None, cause, how_to_settle(run)))


def how_to_settle(run: Run) -> str:
    return f"run `{run.project.command('settle')} [ID]...` with --mine, --upstream or --edit"
