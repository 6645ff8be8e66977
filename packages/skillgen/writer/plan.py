"""What is to be done in one folder, and why it may not be."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from skillgen.errors import ConflictError, Problem
from skillgen.files.tree import File
from skillgen.manifest import NOTICES, Manifest, Records
from skillgen.writer.disk import Obstacle

Conflict = Literal["edited", "foreign", "unmerged"]

_OR_FORCE = "or drop it with --force, which saves a copy"


class Ownership(NamedTuple):
    records: Records
    rivals: dict[str, set[str]]
    """If any records disagree: by path, every digest that some record gives."""
    damage: Problem | None
    """Set if the manifest may have lost records."""
    is_settled: bool
    """Whether the folder has just these records, in today's format, and nothing pending."""


class Change(NamedTuple):
    action: Literal["create", "update", "delete"]
    path: str
    """Relative to the plan's folder."""
    new: File | None
    old: File | None
    seen: str | None = None
    """The `fingerprint` of what the change destroys, when it was planned."""
    conflict: Conflict | None = None
    """Set when the change would destroy something that skillgen did not write."""
    obstacle: Obstacle | None = None

    @property
    def skill_id(self) -> str:
        """In a plan for an output folder."""
        return self.path.partition("/")[0]

    @property
    def destroys(self) -> str:
        return self.obstacle.path if self.obstacle else self.path


class Plan(NamedTuple):
    folder: str
    changes: list[Change]
    unchanged: int = 0
    ownership: Ownership | None = None
    """What the folder's manifest says now; None if no manifest tracks these files."""
    records: Records = Records()
    """What it will say."""
    downgrades: Sequence[Problem] = ()
    warnings: Sequence[Problem] = ()
    is_users: bool = False
    """Whether the files are the user's own work. They are then flushed, and keep their modes and symlinks."""

    @property
    def before(self) -> Manifest:
        return self.ownership.records.skills if self.ownership else {}

    @property
    def after(self) -> Manifest:
        return self.records.skills


def changed_meanwhile(*paths: str) -> ConflictError:
    cause = "it changed while skillgen was running, so it is left as it is"
    return ConflictError(*(Problem(path, None, cause, "run the command again") for path in paths))


def conflicts(plan: Plan, source: str) -> Iterator[tuple[Change, Problem]]:
    """Each with its cause, and no fix. `source` names where the wanted files come from."""
    for change in plan.changes:
        if not change.conflict:
            continue
        if change.conflict == "edited":
            is_empty = change.old and not change.old.size
            cause = "emptied, by hand or by a power cut" if is_empty else "edited by hand"
            cause += "" if change.new else f", and no longer in {source}"
        elif change.conflict == "unmerged":
            cause = "it holds git's conflict markers, around text that may be someone's edit"
        elif change.old and plan.ownership and plan.ownership.damage:
            cause = "it differs from the render, and the damaged manifest does not tell whether it was edited"
        else:
            kind = change.obstacle.kind if change.obstacle else "file"
            cause = f"a {kind} that skillgen did not write is in the way"
        yield change, Problem(f"{plan.folder}/{change.destroys}", None, cause)


def refusals(plan: Plan, adopt: str) -> list[Problem]:
    """What stops `emit` without `--force`. `adopt` is how that command is spelled for this project."""
    problems = list(plan.downgrades)
    for change, problem in conflicts(plan, "any pack"):
        if change.skill_id == NOTICES:
            fix = f"a source's licence is copied as it is, so restore or delete this file, {_OR_FORCE}"
        elif change.conflict == "edited" and change.old and not change.old.size:
            fix = f"leave a line in it and run `{adopt} {change.skill_id}`, or bring it back with --force"
        elif change.conflict == "edited":
            fix = f"keep the edit with `{adopt} {change.skill_id}`, {_OR_FORCE}"
        elif change.conflict == "unmerged":
            fix = f"if nobody edited the file by hand, run `{adopt} {change.skill_id}`. Otherwise resolve "
            fix += f"the conflict in the file, {_OR_FORCE}"
        else:
            fix = f"move it, keep it with `{adopt}`, {_OR_FORCE}"
        problems.append(problem._replace(fix=fix))
    return list(dict.fromkeys(problems))
