"""Finishes a merge, rebase or cherry-pick in git, for the stored edits and for the generated files."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from skillgen.edits.history import (
    Unmerged,
    as_git_left_it,
    follows_a_rename,
    in_a_merged_commit,
    is_staged,
    sides_of_merge,
    unmerged,
    was_generated,
)
from skillgen.edits.merge import MergedFile, is_text, lines_in, merge_file, with_lines
from skillgen.errors import ConflictError, Problem, Report, slashed
from skillgen.files.tree import File, same_file
from skillgen.manifest import ATTRIBUTES
from skillgen.merge.placed import Side, with_markers
from skillgen.model.pack import ADDED, BASE, DELETED, MINE, EditedFile
from skillgen.writer.apply import carry_out, is_in_git
from skillgen.writer.disk import Disk
from skillgen.writer.plan import Change, Plan
from skillgen.writer.user_files import look_at, plan_edits

_FORMS = (BASE, MINE, ADDED, DELETED)
_MERGE_RULE = File(
    b"# Written by skillgen. Git can merge a line into the wrong section or file and see no conflict,\n"
    b"# so it stops when two branches changed one of these files. Run `skillgen emit` to merge them.\n"
    b"* merge=binary\n"
)


class _Merged(NamedTuple):
    """The edits of both branches as one."""

    edit: EditedFile
    """With conflict markers, if the branches clash and markers can show it."""
    ours: File | None
    """The user's file if our branch wins each clash."""
    theirs: File | None


def keep_merge_rule(folder: str) -> None:
    """An `edits/` folder in git has the rule while it has edits. The user's own rules stay as they are."""
    names = Disk(folder).names
    seen = look_at(folder, [ATTRIBUTES])
    if names == [ATTRIBUTES] and seen.get(ATTRIBUTES) == _MERGE_RULE.digest():
        carry_out([plan_edits(folder, {ATTRIBUTES: None}, seen)])
        with suppress(OSError):
            os.rmdir(folder)
    elif names and ATTRIBUTES not in names and is_in_git(folder):
        carry_out([plan_edits(folder, {ATTRIBUTES: _MERGE_RULE}, seen)])


def merge_stored_edits(folder: str, report: Report) -> None:
    """Merges the edits that git left unmerged in a pack's `edits/` folder.

    Where both branches changed the same lines, those alone get conflict markers, and this raises.
    """
    unresolved, disk = unmerged(folder), Disk(folder)
    _refuse_renames(folder, unresolved)
    # Git leaves no markers, so a file is easily marked as resolved with only one branch's lines.
    stages = unmerged(folder, resolved=True) | unresolved
    parts = (path.split("/", 2) for path in stages)
    edits = sorted({(it[0], it[2]) for it in parts if len(it) == 3 and it[1] in _FORMS})
    files: dict[str, File | None] = {}
    problems = []
    for skill_id, name in edits:
        paths = {form: f"{skill_id}/{form}/{name}" for form in _FORMS}
        found = {
            form: it if isinstance(it := disk.look(path), File) else None for form, path in paths.items()
        }
        if not (merged := _merged(name, *_sides(folder, paths, found, stages))):
            continue
        edit, clashes = merged.edit, not same_file(merged.ours, merged.theirs)
        form = MINE if edit.base else ADDED
        path, file, is_open = paths[form], found[form], not unresolved.keys().isdisjoint(paths.values())
        _, is_ours, is_theirs = (bool(it) and same_file(it, file) for it in stages.get(path, [None] * 3))
        is_untouched = is_ours or (
            is_open and all(as_git_left_it(folder, paths[it], found[it]) for it in _FORMS)
        )
        # What someone has resolved by hand, or an earlier run has, is theirs.
        if not (is_open and is_untouched):
            if (is_ours or is_theirs) and not (
                same_file(file, merged.ours) or same_file(file, merged.theirs)
            ):
                undo = "git restore --source AUTO_MERGE" if is_open else "git checkout --merge"
                fix = f"to keep both, run `{undo} {slashed(folder)}`, and then emit"
                report.warn(os.path.join(folder, path), None, "this has only one branch's edits", fix)
            continue
        if clashes and same_file(edit.mine, merged.ours):
            path = next(it for it in paths.values() if it in unresolved)
            cause = f'{skill_id}: both branches changed "{name}", which cannot be merged by line'
            fix = "keep one branch's edit of it, mark that as resolved with `git add`, and run this again"
            problems.append(Problem(os.path.join(folder, path), None, cause, fix))
            continue
        files |= dict.fromkeys(paths.values())
        if not same_file(*edit):
            files |= {f"{skill_id}/{path}": file for path, file in edit.stored(name).items()}
        if clashes:
            cause = f"{skill_id}: both branches changed the same lines"
            fix = "keep the right text, delete the <<<<<<<, ======= and >>>>>>> lines, `git add` the file, "
            problems.append(Problem(os.path.join(folder, path), None, cause, f"{fix}and run this again"))
    files = {path: file for path, file in files.items() if not _is_there(disk, path, file)}
    carry_out([plan_edits(folder, files, look_at(folder, files))])
    if problems:
        raise ConflictError(*problems)
    if files:
        report.warn(
            folder, None, "the edits of both branches are now merged", "mark them as resolved with `git add`"
        )


def _refuse_renames(folder: str, paths: Collection[str]) -> None:
    """If a branch undoes one edit and adopts a similar file, git takes the two for one file."""
    cause = "git took this for a renamed file, and would bring a branch's edit of another file here"
    fix = (
        "abort the merge or rebase, and repeat it with `-X find-renames=100%`; "
        "or, if it was renamed, merge it by hand and `git add` it"
    )
    if renamed := [os.path.join(folder, it) for it in paths if follows_a_rename(folder, it)]:
        raise ConflictError(*(Problem(it, None, cause, fix) for it in renamed))


def _is_there(disk: Disk, path: str, file: File | None) -> bool:
    found = disk.look(path)
    return same_file(found, file) if isinstance(found, File) else file is None


def _sides(
    folder: str, paths: dict[str, str], found: dict[str, File | None], stages: dict[str, Unmerged]
) -> Iterator[EditedFile | None]:
    """One file's edit where the branches parted, on ours, and on theirs. None where there was no edit."""
    versions = {form: stages.get(path, (found[form],) * 3) for form, path in paths.items()}
    for index in range(3):
        base, mine, added, deleted = (versions[form][index] for form in _FORMS)
        if mine and not base:
            # One branch undid the edit, so git has deleted the base, which the other had left alone.
            base = in_a_merged_commit(folder, paths[BASE])
        if base and mine:
            yield EditedFile(base, mine)
        else:
            yield EditedFile(deleted, added) if added or deleted else None


def _merged(name: str, *sides: EditedFile | None) -> _Merged | None:
    """None if neither branch has an edit.

    The branches may have different bases, so all three edits are first carried to one of those.
    """
    bases = [side.base for side in sides[1:] if side]
    attempts = [(base, *_on(name, base, sides, "mine")) for base in bases]
    if not attempts:
        return None
    base, ours, has_clash = min(attempts, key=lambda it: it[2])
    if not has_clash:
        return _Merged(EditedFile(base, ours), ours, ours)
    theirs, _ = _on(name, base, sides, "upstream")
    if not (ours and theirs and is_text(ours) and is_text(theirs)):
        return _Merged(EditedFile(base, ours), ours, theirs)
    lines = with_markers(lines_in(ours), lines_in(theirs))
    marked = with_lines(ours, [">>>>>>> incoming\n" if it == ">>>>>>> upstream\n" else it for it in lines])
    return _Merged(EditedFile(base, marked), ours, theirs)


def _on(
    name: str, base: File | None, sides: Sequence[EditedFile | None], side: Side
) -> tuple[File | None, bool]:
    """`base` with the edits of both branches, and whether anything clashed. "mine" is our branch."""
    other: Side = "upstream" if side == "mine" else "mine"
    winners: tuple[Side, ...] = ("mine", side, other)
    old, ours, theirs = (
        merge_file(name, *edit, base, winner) if edit else MergedFile(base)
        for edit, winner in zip(sides, winners, strict=True)
    )
    both = merge_file(name, old.file, ours.file, theirs.file, side)
    return both.file, any(it.clashes for it in (ours, theirs, both))


def past_git_merge(plan: Plan) -> Plan:
    """A generated file that git has made of two generated versions holds nobody's work."""
    rivals = plan.ownership.rivals if plan.ownership else {}
    changes = [
        it._replace(conflict=None) if _is_gits_work(plan.folder, it, rivals.get(it.path, ())) else it
        for it in plan.changes
    ]
    return plan._replace(changes=changes)


def _is_gits_work(folder: str, change: Change, digests: Collection[str]) -> bool:
    """`digests` are the file's in the manifest, which after a merge has those of both branches."""
    old, new = change.old, change.new
    if not (old and (change.conflict == "unmerged" or (change.conflict and len(digests) > 1))):
        return False
    if sides := sides_of_merge(folder, change.path, old):
        return all(it.digest() in digests or was_generated(folder, it) for it in sides)
    # Git saw no conflict, and only put the branches' lines in other places than we do.
    has_our_lines = new and is_text(old) and _filled_lines(old) == _filled_lines(new)
    return bool(has_our_lines) and is_staged(folder, change.path, old)


def _filled_lines(file: File) -> list[str]:
    return sorted(line for line in lines_in(file) if not line.isspace())
