"""Works out, for each skill of a run, what to write. Writes nothing."""

from collections.abc import Sequence
from typing import Literal

from attrs import frozen

from skillgen.commands.adopt.choose import Proven, choose
from skillgen.commands.adopt.copies import Copy, edited_skills, find_copies
from skillgen.commands.adopt.markers import both_sides, check_no_new_powers, marked_files
from skillgen.commands.adopt.merge_edits import UndecidedError, Wishes
from skillgen.commands.adopt.originals import Originals
from skillgen.commands.adopt.scope import check_not_left_out
from skillgen.commands.adopt.store import Update, plan_update
from skillgen.commands.adopt.user_choices import UserChoices
from skillgen.commands.adopt.verify import Proposal, Verifier, Workspace
from skillgen.deliver import conflicts_in, to_settle
from skillgen.errors import ConflictError, SkillgenError, fault, suggest
from skillgen.files.tree import Tree
from skillgen.model.output import Ask, Output
from skillgen.overlays.unsettled import Absorbed
from skillgen.run import Run
from skillgen.writer.plan import Plan

Keep = Literal["mine", "upstream", "markers"]


@frozen
class Decided:
    copies: list[Copy]
    choice: Proven
    update: Update
    marked: Tree
    """The generated files that get conflict markers, by their full paths."""


@frozen
class Asked:
    """The arguments of `adopt` or `settle`."""

    ids: list[str]
    names: UserChoices
    keep: Keep | None
    dry_run: bool
    locked: bool
    yes: bool
    ask: Ask | None


def decide(
    run: Run,
    outputs: Sequence[Output],
    plans: Sequence[Plan],
    orphans: list[str],
    asked: Asked,
    space: Workspace,
) -> dict[str, Decided]:
    report = run.report
    known = {skill_id: None for plan in plans for skill_id in (*plan.after, *plan.before)}
    for skill_id in (it for it in asked.ids if it not in known):
        report.error(None, None, f'unknown skill "{skill_id}"', suggest(skill_id, known, "Skills"))
    # These overlays are rewritten even if no generated file was edited.
    notes = (
        conflicts_in(outputs) if asked.keep else [it for it in report.warnings if isinstance(it, Absorbed)]
    )
    outdated = {it.skill_id for it in notes}
    # A base that is stored nowhere was found a moment ago, for an overlay of an earlier release.
    upgraded = {
        it.id for it in space.project.overlays if not all(file.stored_at for file in it.base.values())
    }
    ids = set(asked.ids) or edited_skills(plans) | outdated | upgraded | set(orphans)
    found = find_copies(outputs, plans, ids, space.project.location.folder, report)
    edited = {key for key, it in found.items() if key in orphans or any(copy.is_edited for copy in it)}
    report.raise_errors()
    if any(asked.names) and len(edited) > 1:
        cause = "--section, --field and --file are about one skill, and several were edited"
        raise fault(None, None, cause, f"give one of their ids: {', '.join(sorted(edited))}")
    if downgrades := [problem for plan in plans for problem in plan.downgrades]:
        raise ConflictError(*(it._replace(fix="update the pack first") for it in downgrades))
    originals = Originals([copy for copies in found.values() for copy in copies])
    wishes = Wishes(asked.names, "mine" if asked.keep == "markers" else asked.keep, originals, report)
    decided: dict[str, Decided] = {}
    failures: dict[str, SkillgenError] = {}
    for skill_id, copies in found.items():
        try:
            verifier = _verifier(skill_id, copies, run, space)
            if skill_id in orphans and asked.keep == "upstream":
                dropped = Proposal("overlay", {}, tuple(verifier.files))
                decided[skill_id] = _unproved(dropped, copies, verifier)
            elif skill_id in edited or skill_id in outdated:
                decided[skill_id] = _decided(copies, verifier, wishes, run, asked)
            elif skill_id in upgraded:
                decided[skill_id] = _unproved(Proposal("overlay", verifier.files), copies, verifier)
        except SkillgenError as error:
            failures[skill_id] = error
    if failures:
        problems = [problem for failure in failures.values() for problem in failure.problems]
        if undecided := [key for key, it in failures.items() if isinstance(it, UndecidedError)]:
            problems.append(to_settle(undecided, run, "nothing was adopted"))
        raise type(max(failures.values(), key=lambda failure: failure.exit_code))(*problems)
    return decided


def _verifier(skill_id: str, copies: list[Copy], run: Run, space: Workspace) -> Verifier:
    """For a target whose render has a conflict; else for the one whose copy was edited."""
    targets = [*(it.target for it in copies if it.is_edited), *run.folders.values()]
    verifiers = [Verifier(space, skill_id, target) for target in dict.fromkeys(targets)]
    return next((it for it in verifiers if it.questions), verifiers[0])


def _unproved(proposal: Proposal, copies: list[Copy], verifier: Verifier) -> Decided:
    """For a proposal that records no edit, and so needs no render to prove it."""
    return Decided(copies, Proven(proposal, {}), plan_update(proposal, verifier, copies), {})


def _decided(copies: list[Copy], verifier: Verifier, wishes: Wishes, run: Run, asked: Asked) -> Decided:
    if copies:
        check_not_left_out(copies[0], run)
    choice = choose(copies, run.folders.values(), verifier, wishes)
    marked: Tree = {}
    if asked.keep in ("upstream", "markers") and choice.candidate.how != "override":
        mine, theirs = both_sides(copies, verifier, wishes)
        if run.sources.remote and not asked.yes:
            check_no_new_powers(mine, theirs)
        folders = [folder for folder, target in run.folders.items() if target == verifier.target]
        if asked.keep == "markers" and folders:
            marked = marked_files(mine, theirs, folders[0], verifier.target)
    return Decided(copies, choice, plan_update(choice.candidate, verifier, copies), marked)
