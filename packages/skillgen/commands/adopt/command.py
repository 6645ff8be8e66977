"""`adopt`: hand edits become files of the project's own pack."""

import os
import tempfile
from collections.abc import Iterable, Sequence
from typing import Unpack

from attrs import evolve, frozen

from skillgen.commands.adopt.choose import Choice, choose
from skillgen.commands.adopt.copies import Copy, edited_skills, find_copies
from skillgen.commands.adopt.originals import find_originals
from skillgen.commands.adopt.scope import as_emitted, check_ids, check_not_left_out, held_back
from skillgen.commands.adopt.store import Update, open_store, plan_update, store
from skillgen.commands.adopt.user_choices import UserChoices
from skillgen.commands.adopt.verify import Verifier, files_for
from skillgen.commands.pinning import consent, plan_lock, warn_of_new_powers
from skillgen.commands.result import FileChange, FolderResult, folder_results
from skillgen.errors import ConflictError, Problem, SkillgenError, fault
from skillgen.files.tree import same_tree
from skillgen.model.output import Output
from skillgen.model.pack import CONFIG_FILE, LOCK_FILE, PROJECT_PACK
from skillgen.model.powers import Ask, Grant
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
    """overlay; override, of the whole skill; or source, where the project's own skill was changed."""
    changes: tuple[FileChange, ...]
    """To the project's pack. There are none if it already had the edit."""
    kept_aside: tuple[str, ...]
    """Copies of the project's files that were replaced and not merged."""


@frozen
class Adoption:
    skills: tuple[Adopted, ...]
    folders: tuple[FolderResult, ...]
    """What was brought up to date afterwards; empty in a dry run."""
    warnings: tuple[Problem, ...]
    backup: str | None = None
    """Where the edited files were saved, if they differ from the new render."""
    accepted: tuple[Grant, ...] = ()


@frozen
class _Decided:
    copies: list[Copy]
    choice: Choice
    update: Update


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
    ids, names = as_list(ids), UserChoices(as_list(sections), as_list(fields), as_list(files))
    request = make_request(options)
    if request.inputs.start is None:
        cause = f"an edit is kept in a project's {PROJECT_PACK}/, which this run would not read"
        raise fault(None, None, cause, f"list the packs in a {CONFIG_FILE}, and run adopt beside it")
    with (
        open_run(request, "compare" if dry_run else "write") as run,
        tempfile.TemporaryDirectory() as scratch,
    ):
        seen_lock = look_at(run.project.root, [LOCK_FILE])
        seen_pack = (
            open_store(run.project.own_pack.folder) if run.project.has_own_pack and not dry_run else {}
        )
        run, loaded = as_emitted(run)
        orphans = _orphans(run, loaded)
        ignored = loaded.selection.ignored_overlays.union(orphans)
        loaded = evolve(loaded, selection=evolve(loaded.selection, ignored_overlays=ignored))
        verifier = Verifier(loaded, run.project.own_pack, next(iter(run.folders.values())), scratch)
        outputs = run.build(loaded)
        plans = [plan_skills(output) for output in outputs]
        decided = _decide(run, outputs, plans, ids, orphans, names, verifier)
        adopted = tuple(_described(skill_id, it, verifier.folder) for skill_id, it in decided.items())
        result = Adoption(adopted, (), ())
        if dry_run:
            warn_of_new_powers(run, outputs, plans, locked)
        elif decided or any(plan.before for plan in plans):
            # Consent comes first: once in an override, a pack's new powers would pass for the user's.
            accepted, review = consent(run, outputs, plans, locked, yes, ask)
            lock = plan_lock(run.project.root, review, seen_lock)
            # The pack comes first: until it has an edit, the edited file is the only place that does.
            store((it.update for it in decided.values()), verifier.folder, seen_pack)
            only_adopted = not (run.project.config or request.inputs.packs)
            result = _refresh(run, outputs, plans, decided, verifier, only_adopted)
            carry_out([lock])
            result = evolve(result, skills=adopted, accepted=accepted)
    return evolve(result, warnings=run.warnings)


def _orphans(run: Run, loaded: Loaded) -> list[str]:
    """The emitted skills that the project has an overlay for, and that no pack defines any more."""
    defined = {draft.id for pack in loaded.packs for draft in pack.skills}
    overlaid = [
        draft.id for pack in loaded.packs if pack.location.kind == "project" for draft in pack.overlays
    ]
    return [
        skill_id
        for skill_id in overlaid
        if run.is_whole
        and skill_id not in defined
        and any(os.path.isdir(f"{it}/{skill_id}") for it in run.folders)
    ]


def _decide(
    run: Run,
    outputs: Sequence[Output],
    plans: Sequence[Plan],
    ids: list[str],
    orphans: list[str],
    names: UserChoices,
    verifier: Verifier,
) -> dict[str, _Decided]:
    report = run.report
    check_ids(ids, {skill_id: None for plan in plans for skill_id in (*plan.after, *plan.before)}, report)
    found = find_copies(outputs, plans, {*orphans, *(ids or edited_skills(plans))}, report)
    found = {key: it for key, it in found.items() if key in orphans or any(copy.changed for copy in it)}
    report.raise_errors()
    if any(names) and len(found) > 1:
        cause = "--section, --field and --file are about one skill, and several were edited"
        raise fault(None, None, cause, f"give one of their ids: {', '.join(found)}")
    if downgrades := [problem for plan in plans for problem in plan.downgrades]:
        raise ConflictError(*(it._replace(fix="update the pack first") for it in downgrades))
    originals = find_originals((copy for copies in found.values() for copy in copies), verifier)
    decided: dict[str, _Decided] = {}
    failures: list[SkillgenError] = []
    for skill_id, copies in found.items():
        try:
            check_not_left_out(copies[0], run)
            choice = choose(copies, run.folders.values(), originals, names, verifier, report)
            decided[skill_id] = _Decided(copies, choice, plan_update(skill_id, choice.candidate, verifier))
        except SkillgenError as error:
            failures.append(error)
    if failures:
        worst = max(failures, key=lambda failure: failure.exit_code)
        raise type(worst)(*(problem for failure in failures for problem in failure.problems))
    return decided


def _described(skill_id: str, decided: _Decided, folder: str) -> Adopted:
    changes = tuple(
        FileChange(change.action, path := f"{folder}/{change.path}", None, unified_diff(change, path))
        for change in decided.update.changes
    )
    aside = tuple(f"{folder}/{name}" for name in decided.update.kept_aside)
    return Adopted(skill_id, decided.choice.candidate.how, changes, aside)


def _refresh(
    run: Run,
    built: list[Output],
    earlier: list[Plan],
    decided: dict[str, _Decided],
    verifier: Verifier,
    only_adopted: bool,
) -> Adoption:
    """Brings the output folders up to date with the project's pack, which now has the edits."""
    report = run.report
    # What was said of the old overlays may no longer be true.
    old_paths = {draft.path for skill_id in decided for draft in verifier.own(skill_id)[1]}
    report.warnings = [warning for warning in report.warnings if warning.path not in old_paths]
    fresh = run.build(verifier.reread(decided))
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
    plans = [sparing(plan, spared) for plan in plans]
    backup = carry_out(plans)
    return Adoption((), folder_results(outputs, plans, report), (), backup)


def _with_fresh(old: Output, new: Output, decided: dict[str, _Decided]) -> Output:
    for skill_id, it in decided.items() if new.owners else ():
        emitted = new.skills.get(skill_id)
        skill = it.choice.skills[new.target]
        if not same_tree(emitted.files if emitted else {}, files_for(skill, new.target) if skill else {}):
            cause = (
                "the project's pack does not give the edit that was just saved in it, so this is untouched"
            )
            raise fault(f"{new.folder}/{skill_id}", None, cause, "run adopt again")
    return evolve(old, skills=old.skills | new.skills, owners=new.owners)
