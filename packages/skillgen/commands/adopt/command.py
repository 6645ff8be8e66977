"""`adopt` and `settle`: hand edits become files of the user's own pack, and conflicts with upstream end."""

import os
import tempfile
from collections.abc import Iterable
from typing import Unpack

from attrs import evolve, frozen

from skillgen.commands.adopt.copies import check_sizes
from skillgen.commands.adopt.decide import Asked, Decided, Keep, decide
from skillgen.commands.adopt.markers import write_markers
from skillgen.commands.adopt.refresh import plan_refresh, rebuilt
from skillgen.commands.adopt.scope import as_emitted, skill_ids, without_orphans
from skillgen.commands.adopt.store import ignored_files, open_store, store
from skillgen.commands.adopt.upgrade import with_found_bases
from skillgen.commands.adopt.user_choices import UserChoices
from skillgen.commands.adopt.verify import workspace
from skillgen.commands.emit import FileChange, FolderResult, file_changes, folder_results
from skillgen.deliver import (
    conflicts_in,
    consent,
    index_refusals,
    plan_index,
    plan_lock,
    remember_places,
    warn_of_new_powers,
)
from skillgen.errors import Problem, fault, slashed
from skillgen.model.output import Ask, Grant
from skillgen.model.pack import CONFIG_FILE, LOCK_FILE, PROJECT_PACK
from skillgen.overlays.base import is_base_or_mark
from skillgen.request import Options, as_list, make_request
from skillgen.run import open_run
from skillgen.writer.apply import carry_out
from skillgen.writer.diff import unified_diff
from skillgen.writer.generated import plan_skills
from skillgen.writer.user_files import look_at


@frozen
class Adopted:
    id: str
    how: str
    """overlay; override, of the whole skill; or source, where the user's own skill was changed."""
    changes: tuple[FileChange, ...]
    """To the user's pack. There are none if it already had the edit."""
    kept_aside: tuple[str, ...]
    """Copies of the project's files that were replaced and not merged."""
    bases: tuple[FileChange, ...] = ()
    """To the copies of upstream's text that the overlay is merged by, and to their marks."""


@frozen
class Adoption:
    skills: tuple[Adopted, ...]
    folders: tuple[FolderResult, ...]
    """What was brought up to date afterwards; empty in a dry run."""
    warnings: tuple[Problem, ...]
    backup: str | None = None
    """Where the edited files were saved, if they differ from the new render."""
    accepted: tuple[Grant, ...] = ()
    to_edit: tuple[str, ...] = ()
    """The generated files that now hold conflict markers."""
    index: tuple[FileChange, ...] = ()
    """The files whose index of skills changed."""


def adopt(
    ids: str | Iterable[str] = (),
    *,
    sections: str | Iterable[str] = (),
    fields: str | Iterable[str] = (),
    files: str | Iterable[str] = (),
    dry_run: bool = False,
    locked: bool = False,
    yes: bool = False,
    ask: Ask | None = None,
    **options: Unpack[Options],
) -> Adoption:
    """Records the hand edits of these skills, or of all, in `.skillgen/`, and brings the folders up to date.

    `sections`, `fields` and `files` name one skill's parts as the user's, where adopt cannot tell or merge.
    If any skill cannot be adopted, nothing is written. Consent to remote packs works as in `emit`.
    """
    names = UserChoices(as_list(sections), as_list(fields), as_list(files))
    return _run(Asked(as_list(ids), names, None, dry_run, locked, yes, ask), options)


def settle(
    ids: str | Iterable[str] = (),
    *,
    keep: Keep,
    dry_run: bool = False,
    locked: bool = False,
    yes: bool = False,
    ask: Ask | None = None,
    **options: Unpack[Options],
) -> Adoption:
    """Ends the conflicts between edits and upstream in these skills, or in all.

    With `keep="markers"`, the generated files get both texts; edit them, and then call `adopt`.
    """
    if keep not in ("mine", "upstream", "markers"):
        raise fault(None, None, f'cannot keep "{keep}"', "give mine, upstream or markers")
    return _run(Asked(as_list(ids), UserChoices(), keep, dry_run, locked, yes, ask), options)


def _run(asked: Asked, options: Options) -> Adoption:
    request = make_request(options)
    if request.start is None:
        cause = f"an edit is kept in a project's {PROJECT_PACK}/, which this run would not read"
        raise fault(None, None, cause, f"list the packs in a {CONFIG_FILE}, and run adopt beside it")
    with (
        open_run(request, "compare" if asked.dry_run else "write") as run,
        tempfile.TemporaryDirectory() as scratch,
    ):
        root, own = run.project.root, run.project.own_pack
        seen_lock = look_at(root, [LOCK_FILE])
        seen_pack = {} if asked.dry_run else open_store(own.folder)
        # With nothing to say which flags the other skills were emitted with, those must stay as they are.
        only_decided = not (run.project.config or run.project.is_pack or request.packs)
        run, loaded = as_emitted(run)
        asked = evolve(asked, ids=skill_ids(asked.ids, run.folders))
        check_sizes(run.folders, asked.ids)
        loaded, overlays = without_orphans(run, loaded)
        orphans = [it.id for it in overlays]
        loaded = with_found_bases(run, loaded, asked.ids)
        outputs = run.build(loaded)
        plans = [plan_skills(output) for output in outputs]
        decided = decide(run, outputs, plans, orphans, asked, workspace(loaded, run.project, scratch))
        skills = tuple(_described(skill_id, it, own.folder) for skill_id, it in decided.items())
        if asked.dry_run:
            warn_of_new_powers(run, outputs, plans, asked.locked)
        if asked.dry_run:
            run.report.warnings += conflicts_in(outputs)
        if asked.dry_run or not (decided or any(plan.before for plan in plans)):
            return Adoption(skills, (), run.warnings)

        # Consent comes first: once in an override, a pack's new powers would pass for the user's.
        accepted, review = consent(run, outputs, plans, asked.locked, asked.yes, asked.ask)
        lock = plan_lock(root, review, seen_lock)
        # The pack is written first: until it has an edit, the edited file is the only place that does.
        store((it.update for it in decided.values()), own.folder, seen_pack)
        carry_out([lock])

        outputs = rebuilt(run, loaded, outputs, decided)
        run.report.warnings += conflicts_in(outputs)
        run.report.warnings += ignored_files(it.update for it in decided.values())
        plans = plan_refresh(run, outputs, plans, decided, orphans, only_decided)
        index = plan_index(run, loaded.values, outputs)
        if refused := index_refusals(index):
            run.report.warnings += refused
            index = []
        review, seen_lock = None, look_at(root, [LOCK_FILE])
        if run.project.config:
            # Upstream's side of a conflict, or a deleted script, changes which powers a remote pack has.
            more, review = consent(run, outputs, plans, asked.locked, asked.yes, asked.ask)
            accepted += more
        backup = carry_out([*plans, *index, remember_places(run), plan_lock(root, review, seen_lock)])
        marked = {path: file for it in decided.values() for path, file in it.marked.items()}
        write_markers(marked)
        to_edit, folders = tuple(map(slashed, marked)), folder_results(outputs, plans, run.report)
    return Adoption(skills, folders, run.warnings, backup, accepted, to_edit, file_changes(index))


def _described(skill_id: str, decided: Decided, own: str) -> Adopted:
    changes: list[FileChange] = []
    bases: list[FileChange] = []
    for folder, change in decided.update.changes:
        path = slashed(os.path.normpath(os.path.join(folder, change.path)))
        if is_base_or_mark(change.path):
            bases.append(FileChange(change.action, path, None))
        else:
            changes.append(FileChange(change.action, path, None, unified_diff(change, path)))
    aside = tuple(slashed(f"{own}/{name}") for name in decided.update.kept_aside)
    return Adopted(skill_id, decided.choice.candidate.how, tuple(changes), aside, tuple(bases))
