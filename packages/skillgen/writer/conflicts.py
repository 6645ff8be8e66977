"""Why a plan may not be carried out without `--force`."""

from skillgen.errors import Problem
from skillgen.writer.plan import Plan

_OR_FORCE = "or drop it with --force, which saves a copy"


def refusals(plan: Plan, adopt: str) -> list[Problem]:
    """`adopt` is how that command is spelled for this project."""
    problems = list(plan.downgrades)
    for change in plan.changes:
        if change.conflict == "edited":
            cause = "edited by hand" + ("" if change.new else ", and no longer in any pack")
            fix = f"keep the edit with `{adopt} {change.path.partition('/')[0]}`, {_OR_FORCE}"
        elif change.conflict:
            kind = change.obstacle.kind if change.obstacle else "file"
            cause = f"a {kind} that skillgen did not write is in the way"
            fix = f"move it, keep it with `{adopt}`, {_OR_FORCE}"
        else:
            continue
        problems.append(
            Problem(
                f"{plan.folder}/{change.obstacle.path if change.obstacle else change.path}", None, cause, fix
            )
        )
    return list(dict.fromkeys(problems))
