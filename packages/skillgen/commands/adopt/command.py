"""`adopt` and `settle`: hand edits become files of the user's own pack, and conflicts with upstream end."""

import os
import tempfile
from collections.abc import Iterable
from typing import Unpack

from attrs import evolve, frozen

from skillgen.commands.adopt.copies import check_sizes
from skillgen.commands.adopt.decide import Asked, Decided, Keep, decide
from skillgen.commands.adopt.markers import write_markers
from skillgen.commands.adopt.scope import as_emitted, held_back, orphaned
from skillgen.commands.adopt.store import open_store, store
from skillgen.commands.adopt.upgrade import with_found_bases
from skillgen.commands.adopt.user_choices import UserChoices
from skillgen.commands.adopt.verify import files_for, workspace
from skillgen.commands.index import index_refusals, plan_index
from skillgen.commands.pinning import consent, plan_lock, warn_of_new_powers
from skillgen.commands.result import FileChange, FolderResult, folder_results
from skillgen.commands.unsettled import open_questions, sparing_unsettled
from skillgen.errors import Problem, fault
from skillgen.files.tree import same_tree
from skillgen.model.output import Output
from skillgen.model.pack import CONFIG_FILE, LOCK_FILE, PROJECT_PACK
from skillgen.model.powers import Ask, Grant
from skillgen.overlays.base import FOLDER
from skillgen.request import Options, as_list, make_request
from skillgen.resolver.resolve import Loaded
from skillgen.run import Run, open_run
from skillgen.writer.apply import carry_out
from skillgen.writer.diff import unified_diff
from skillgen.writer.edits import look_at
from skillgen.writer.plan import Plan
from skillgen.writer.skills import plan_skills, sparing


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
    """To the copies of upstream's text that the overlay is merged by."""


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
    if request.inputs.start is None:
        cause = f"an edit is kept in a project's {PROJECT_PACK}/, which this run would not read"
        raise fault(None, None, cause, f"list the packs in a {CONFIG_FILE}, and run adopt beside it")
    with (
        open_run(request, "compare" if asked.dry_run else "write") as run,
        tempfile.TemporaryDirectory() as scratch,
    ):
        root, own = run.project.root, run.project.own_pack
        seen_lock = look_at(root, [LOCK_FILE])
        seen_pack = {} if asked.dry_run else open_store(own.folder)
        only_adopted = not (run.project.config or run.project.is_pack or request.inputs.packs)
        run, loaded = as_emitted(run)
        check_sizes(run.folders, asked.ids)
        orphans = orphaned(run, loaded)
        ignored = loaded.selection.ignored_overlays.union(orphans)
        loaded = evolve(loaded, selection=evolve(loaded.selection, ignored_overlays=ignored))
        loaded = with_found_bases(run, loaded, asked.ids)
        outputs = run.build(loaded)
        plans = [plan_skills(output) for output in outputs]
        decided = decide(run, outputs, plans, orphans, asked, workspace(loaded, run.project, scratch))
        skills = tuple(_described(skill_id, it, own.folder) for skill_id, it in decided.items())
        result = Adoption((), (), ())
        if asked.dry_run:
            warn_of_new_powers(run, outputs, plans, asked.locked)
        elif decided or any(plan.before for plan in plans):
            # Consent comes first: once in an override, a pack's new powers would pass for the user's.
            accepted, review = consent(run, outputs, plans, asked.locked, asked.yes, asked.ask)
            lock = plan_lock(root, review, seen_lock)
            # The pack comes first: until it has an edit, the edited file is the only place that does.
            store((it.update for it in decided.values()), own.folder, seen_pack)
            carry_out([lock])
            result = _refresh(run, loaded, outputs, plans, decided, asked, only_adopted)
            marked = {path: file for it in decided.values() for path, file in it.marked.items()}
            write_markers(marked)
            result = evolve(result, accepted=(*accepted, *result.accepted), to_edit=tuple(marked))
    return evolve(result, skills=skills, warnings=run.warnings)


def _described(skill_id: str, decided: Decided, own: str) -> Adopted:
    changes: list[FileChange] = []
    bases: list[FileChange] = []
    for folder, change in decided.update.changes:
        path = os.path.normpath(os.path.join(folder, change.path)).replace(os.sep, "/")
        if change.path.startswith(FOLDER):
            bases.append(FileChange(change.action, path, None))
        else:
            changes.append(FileChange(change.action, path, None, unified_diff(change, path)))
    aside = tuple(f"{own}/{name}" for name in decided.update.kept_aside)
    return Adopted(skill_id, decided.choice.candidate.how, tuple(changes), aside, tuple(bases))


def _refresh(
    run: Run,
    loaded: Loaded,
    built: list[Output],
    earlier: list[Plan],
    decided: dict[str, Decided],
    asked: Asked,
    only_adopted: bool,
) -> Adoption:
    """Brings the output folders up to date with the packs, which now have the edits."""
    report, root = run.report, run.project.root
    run = evolve(run, project=evolve(run.project, has_own_pack=os.path.isdir(run.project.own_pack.folder)))
    # What was said of the old overlays may no longer be true.
    old_paths = {it.path for pack in loaded.packs for it in pack.overlays if it.id in decided}
    stale = [it for it in open_questions(run) if it.skill_id in decided]
    report.warnings = [it for it in report.warnings if it.path not in old_paths and it not in stale]
    outputs = built
    if decided:
        again = run.load()
        selection = evolve(
            again.selection, only=frozenset(decided), ignored_overlays=loaded.selection.ignored_overlays
        )
        fresh = run.build(evolve(again, selection=selection))
        outputs = [_with_fresh(old, new, decided) for old, new in zip(built, fresh, strict=True)]
    plans = [plan_skills(output) for output in outputs]
    spared = held_back(plans, earlier, {skill_id: it.copies for skill_id, it in decided.items()})
    for skill_id in sorted(spared):
        report.warn(
            None, None, f'"{skill_id}" still has edits', f"run `{run.project.command('adopt')} {skill_id}`"
        )
    if only_adopted:
        # The flags that the other skills were emitted with are not known.
        spared |= {skill_id for plan in plans for skill_id in (*plan.before, *plan.after)} - decided.keys()
    plans = sparing_unsettled([sparing(plan, spared) for plan in plans], run)
    # A file that was just adopted may differ from its new render by blank lines. No formatter did that.
    adopted = {copy.path(name) for it in decided.values() for copy in it.copies for name in copy.changed}
    plans = [evolve(plan, warnings=[it for it in plan.warnings if it.path not in adopted]) for plan in plans]
    index = plan_index(run, loaded.values, outputs)
    report.warnings += (refused := index_refusals(index))
    accepted, review, seen = tuple[Grant, ...](), None, look_at(root, [LOCK_FILE])
    if run.project.config:
        # Upstream's side of a conflict, or a deleted script, changes which powers a remote pack has.
        accepted, review = consent(run, outputs, plans, asked.locked, asked.yes, asked.ask)
    backup = carry_out([*plans, *([] if refused else index), plan_lock(root, review, seen)])
    return Adoption((), folder_results(outputs, plans, report), (), backup, accepted)


def _with_fresh(old: Output, new: Output, decided: dict[str, Decided]) -> Output:
    for skill_id, it in decided.items():
        if new.owners and new.target in it.choice.skills:
            emitted, skill = new.skills.get(skill_id), it.choice.skills[new.target]
            if not same_tree(emitted.files if emitted else {}, files_for(skill, new.target) if skill else {}):
                cause = "the pack does not give the edit that was just saved in it, so this is untouched"
                raise fault(f"{new.folder}/{skill_id}", None, cause, "run adopt again")
    return evolve(old, skills=old.skills | new.skills, owners=new.owners)
