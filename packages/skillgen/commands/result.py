"""What a job did, or would do, to the output folders."""

import posixpath
from collections.abc import Callable, Sequence

from attrs import frozen

from skillgen.errors import Problem, Report, slashed
from skillgen.model.output import Grant, Output
from skillgen.writer.plan import Change, Plan


@frozen
class FileChange:
    action: str
    """One of create, update and delete."""
    path: str
    conflict: str | None
    """One of edited, foreign and unmerged, when the file on disk may hold someone's work."""
    diff: str = ""


@frozen
class FolderResult:
    folder: str
    target: str
    skills: int
    unchanged: int
    changes: tuple[FileChange, ...]


@frozen
class Result:
    folders: tuple[FolderResult, ...]
    warnings: tuple[Problem, ...]
    backup: str | None = None
    """Where `force` saved what it overwrote."""
    accepted: tuple[Grant, ...] = ()
    """The powers of remote packs that this run accepted."""
    index: tuple[FileChange, ...] = ()
    """The files whose index of skills changes."""

    @property
    def changes(self) -> tuple[FileChange, ...]:
        return tuple(change for folder in self.folders for change in folder.changes) + self.index

    @property
    def up_to_date(self) -> bool:
        return not self.changes


def folder_results(
    outputs: Sequence[Output],
    plans: Sequence[Plan],
    report: Report,
    diff: Callable[[Change, str], str] | None = None,
) -> tuple[FolderResult, ...]:
    folders = []
    for output, plan in zip(outputs, plans, strict=True):
        report.warnings += plan.warnings
        changes = file_changes([plan], diff)
        folders.append(
            FolderResult(
                slashed(plan.folder), output.target.name, len(output.skills), plan.unchanged, changes
            )
        )
    return tuple(folders)


def file_changes(
    plans: Sequence[Plan], diff: Callable[[Change, str], str] | None = None
) -> tuple[FileChange, ...]:
    found = (
        (change, slashed(posixpath.join(plan.folder, change.path)))
        for plan in plans
        for change in plan.changes
    )
    return tuple(
        FileChange(it.action, path, it.conflict, diff(it, path) if diff else "") for it, path in found
    )
