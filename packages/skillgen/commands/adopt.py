"""`adopt` and `settle`: hand edits become files of the user's own pack, and conflicts with upstream end."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Unpack

from attrs import evolve, frozen

from skillgen.deliver import (
    FileChange,
    FolderResult,
    conflicts_in,
    file_changes,
    finish_git_merge,
    folder_results,
    index_refusals,
    plan_delivery,
    plan_output,
    plan_vendored,
    remember_places,
)
from skillgen.edits.copies import check_sizes, still_edited
from skillgen.edits.decide import Adopter, Decided, Keep
from skillgen.edits.scope import as_emitted, has_old_overlays, skill_ids, without_orphans
from skillgen.edits.standing import homes_of
from skillgen.edits.store import finish_interrupted_run, ignored_files, store
from skillgen.errors import Problem, Report, fault, slashed
from skillgen.model.output import Ask, Grant
from skillgen.model.pack import BASE, CONFIG_FILE, EDITS, LOCK_FILE, MINE, PROJECT_PACK
from skillgen.request import Options, as_list, make_request
from skillgen.review import consent, plan_lock, warn_of_new_powers
from skillgen.run import Run, open_run
from skillgen.writer.apply import carry_out
from skillgen.writer.diff import unified_diff
from skillgen.writer.generated import sparing
from skillgen.writer.plan import Plan
from skillgen.writer.user_files import look_at, plan_edits


@frozen
class Adopted:
    id: str
    how: str
    """edit; override, of the whole skill; or source, where the user's own skill was changed."""
    changes: tuple[FileChange, ...]
    """To the user's pack. There are none if it already had the edit."""
    kept_aside: tuple[str, ...]
    """Copies of the project's files that were replaced and not merged."""
    bases: tuple[FileChange, ...] = ()
    """To the copies of upstream's text that an edit is merged by."""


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
    dry_run: bool = False,
    locked: bool = False,
    yes: bool = False,
    ask: Ask | None = None,
    **options: Unpack[Options],
) -> Adoption:
    """Records the hand edits of these skills, or of all, in `.skillgen/`, and brings the folders up to date.

    If any skill cannot be adopted, nothing is written. Consent to remote packs works as in `emit`.
    """
    return _run(as_list(ids), None, dry_run, locked, yes, ask, options)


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
    return _run(as_list(ids), keep, dry_run, locked, yes, ask, options)


def _run(
    ids: list[str],
    keep: Keep | None,
    dry_run: bool,
    locked: bool,
    yes: bool,
    ask: Ask | None,
    options: Options,
) -> Adoption:
    request = make_request(options)
    if request.start is None:
        cause = f"an edit is kept in a project's {PROJECT_PACK}/, which this run would not read"
        raise fault(None, None, cause, f"list the packs in a {CONFIG_FILE}, and run adopt beside it")
    with open_run(request, "compare" if dry_run else "write") as run:
        root = run.project.root
        seen_lock = look_at(root, [LOCK_FILE])
        if not dry_run:
            run.report.warnings += finish_interrupted_run(run.project)
            finish_git_merge(run)
        # With nothing to say which flags the other skills were emitted with, those must stay as they are.
        only_decided = not (run.project.names_its_packs or request.packs)
        loaded = as_emitted(run)
        if not dry_run and has_old_overlays(loaded, run):
            from skillgen.migrate.rewrite import rewrite

            loaded = run.load() if rewrite(run, loaded) else loaded
        loaded, gone = without_orphans(run, loaded)
        run.report.raise_errors()
        ids, orphans = skill_ids(ids, run.folders), {it.id for it in gone}
        check_sizes(run.folders, ids)
        outputs = run.build(loaded, report=(said := Report()))
        plans = list(map(plan_output, outputs))
        adopter = Adopter(run, homes_of(loaded, run.project), orphans, keep, yes or not run.sources.remote)
        decided = adopter.decide(outputs, plans, ids)
        skills = [_described(skill_id, it) for skill_id, it in decided.items()]
        if dry_run:
            warn_of_new_powers(run, outputs, plans, locked)
        if dry_run or not (decided or any(plan.before for plan in plans)):
            run.report.warnings += (*said.warnings, *(it.problem for it in conflicts_in(outputs)))
            return Adoption(tuple(skills), (), run.warnings)

        # Consent comes first: once in an override, a pack's new powers would pass for the user's.
        accepted, review = consent(run, outputs, plans, locked, yes, ask)
        lock = plan_lock(root, review, seen_lock)
        # The pack is written first: until it has an edit, the edited file is the only place that does.
        saved = store((it.update for it in decided.values()), run.project)
        carry_out([lock])
        if review:
            del run.lock  # It is read again, so that no power is asked about twice.
        run.report.warnings += ignored_files(it.update for it in decided.values())

        if decided:
            run.project = run.project._replace(has_own_pack=os.path.isdir(run.project.own_pack.folder))
            loaded, _ = without_orphans(run, run.load())
            run.report.raise_errors()
            outputs = run.build(loaded, report=(said := Report()))
        run.report.warnings[:] = dict.fromkeys(
            [*run.report.warnings, *said.warnings, *(it.problem for it in conflicts_in(outputs))]
        )
        _, fresh, index = plan_delivery(run, outputs, loaded.values)
        # The generated files of an orphan are all that is left of upstream's text.
        spared = _still_edited(run, fresh, plans, decided) | (orphans - decided.keys())
        if only_decided:
            spared |= {it for plan in fresh for it in (*plan.before, *plan.after)} - decided.keys()
        plans = [sparing(plan, spared) for plan in fresh]
        if refused := index_refusals(index):
            run.report.warnings += refused
            index = []
        review, seen_lock = None, look_at(root, [LOCK_FILE])
        if run.project.names_its_packs:
            # Upstream's side of a conflict, or a deleted script, changes which powers a remote pack has.
            more, review = consent(run, outputs, plans, locked, yes, ask)
            accepted += more
        records = [remember_places(run, plans), plan_lock(root, review, seen_lock), *plan_vendored(run)]
        backup = carry_out([*plans, *index, *records])
        marked = {path: file for it in decided.values() for path, file in it.marked.items()}
        carry_out([plan_edits("", marked, look_at("", marked))])
        to_edit, folders = tuple(map(slashed, marked)), folder_results(outputs, plans, run.report)
    skills = [
        evolve(it, kept_aside=tuple(saved[c.path] for c in it.changes if c.path in saved)) for it in skills
    ]
    return Adoption(tuple(skills), folders, run.warnings, backup, accepted, to_edit, file_changes(index))


def _still_edited(
    run: Run, plans: Sequence[Plan], earlier: Sequence[Plan], decided: Mapping[str, Decided]
) -> set[str]:
    ids = still_edited(plans, earlier, [copy for it in decided.values() for copy in it.copies])
    for skill_id in sorted(ids):
        fix = f"run `{run.project.command('adopt')} {skill_id}`"
        run.report.warn(None, None, f'"{skill_id}" still has edits', fix)
    return ids


def _described(skill_id: str, decided: Decided) -> Adopted:
    changes: list[FileChange] = []
    bases: list[FileChange] = []
    for folder, change in decided.update:
        path = slashed(os.path.normpath(os.path.join(folder, change.path)))
        form, _, name = path.partition(f"{EDITS}/{skill_id}/")[2].partition("/")
        if form == BASE:
            bases.append(FileChange(change.action, path, None))
            continue
        # A stored file is whole, so what is shown is how the skill changes.
        shown = change._replace(old=decided.before.get(name)) if form == MINE and change.new else change
        changes.append(FileChange(change.action, path, None, unified_diff(shown, path)))
    return Adopted(skill_id, decided.how, tuple(changes), (), tuple(bases))
