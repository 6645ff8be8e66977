"""Changes what `add` lists, round by round, until the project builds."""

from collections.abc import Mapping, Sequence

from attrs import evolve

from skillgen.commands.packs.changes import Edit, as_edited, pack_of
from skillgen.commands.packs.obstacles import Adjustment, Newcomers
from skillgen.errors import NotOffered, Report, SkillgenError, fault
from skillgen.model.output import Output
from skillgen.model.pack import EVERY, PackEntry
from skillgen.project.edit_config import with_items
from skillgen.project.listed_packs import shown
from skillgen.resolver.resolve import Loaded
from skillgen.run import Run

_MOST_ROUNDS = 8


def fit_entries(run: Run, edit: Edit, places: Sequence[int]) -> tuple[Run, list[Output], list[str]]:
    """Changes the entries at `places` until the project builds. Returns its run, its outputs and notes."""
    steps: list[Adjustment] = []
    for rounds_left in reversed(range(_MOST_ROUNDS)):
        trial = evolve(as_edited(run, edit.text), report=Report())
        loaded, before = _loaded(trial, places), edit.text
        newcomers = {
            place: Newcomers(edit.entries[place], pack, loaded, trial)
            for place in places
            if (pack := pack_of(edit.entries[place], loaded))
        }
        changeable = newcomers if rounds_left else {}
        steps += _next_steps(changeable, edit)
        if edit.text != before:
            continue
        try:
            _refuse_clashing_picks([it for it in newcomers.values() if not it.entry.takes_all])
            outputs = trial.build(loaded)
            break
        except SkillgenError as error:
            for place, them in changeable.items():
                steps += _apply(them.for_faults(error.problems), edit, place)
            if edit.text == before:
                raise
    for place, them in newcomers.items():
        edit.replace(place, _tidied(them))
    # The warnings about what a source holds back are settled now, and the notes say the same.
    run.report.warnings += (it for it in trial.report.warnings if not isinstance(it, NotOffered))
    notes = [*(note for them in newcomers.values() for note in them.pack.offer.notes), *map(str, steps)]
    return as_edited(run, edit.text), outputs, notes


def _next_steps(newcomers: Mapping[int, Newcomers], edit: Edit) -> list[Adjustment]:
    """One kind of change to one entry, since each can alter what the others need."""
    for kind in (Newcomers.for_internal, Newcomers.for_ids, Newcomers.for_faults, Newcomers.for_clashes):
        # Of two new sources with one id, the first keeps it.
        for place in reversed(list(newcomers)):
            if steps := kind(newcomers[place]):
                return _apply(steps, edit, place)
    for them in newcomers.values():
        _let_through(them, edit)
    return []


def _let_through(them: Newcomers, edit: Edit) -> None:
    """The project's own `skills` and `exclude` must not hold back what was just picked."""
    project, selection, entry = them.run.project, them.loaded.selection, them.entry
    picked = {entry.rename.get(pick, pick) for pick in entry.picks}
    own = [
        draft.id
        for draft in them.pack.skills
        if not entry.takes_all and draft.key not in them.pack.offer.excluded
    ]
    known = {draft.id for pack in (them.pack, *them.pack.ancestors) for draft in pack.skills}
    wanted, excluded = sorted(known & {*picked, *own}), dict(project.listed("exclude"))
    edit.text = with_items(edit.text, "skills", [it for it in wanted if not selection.has(it)], edit.path)
    for skill_id in wanted:
        if line := excluded.get(skill_id):
            cause = f'"{skill_id}" is picked, but "exclude" leaves it out'
            them.run.report.warn(edit.path, line, cause, "take it out of that list")


def _loaded(trial: Run, places: Sequence[int]) -> Loaded:
    """An entry that is not saved yet has no line for a message to point to."""
    references = trial.request.inputs.references(trial.project)
    for place in places:
        references[place] = references[place]._replace(path=None, line=None)
    return trial.load(references)


def _apply(steps: list[Adjustment], edit: Edit, place: int) -> list[Adjustment]:
    entry = edit.entries[place]
    for step in steps:
        entry = step.applied_to(entry)
    edit.replace(place, entry)
    return steps


def _refuse_clashing_picks(picked: Sequence[Newcomers]) -> None:
    """The user asked for these by name, so another name is the user's to choose."""
    report = Report()
    for them in picked:
        for draft, why in them.clashes(with_folders=False):
            paths = [them.path_of(it) for it in them.drafts if it.id == draft.id]
            if len(paths) > 1:
                fix = f"give the path of one, with --as if you take both: {', '.join(paths)}"
                asked = next((old for old, new in them.entry.rename.items() if new == draft.id), draft.id)
                report.error(None, None, f'"{asked}" could mean several skills', fix)
            else:
                report.error(
                    None, None, f'cannot add "{draft.id}": {why}', "give it another id with --as NAME"
                )
    report.raise_errors()


def _tidied(them: Newcomers) -> PackEntry:
    """Beside "*", only a pick of something that is not on offer says anything. Raises if it gives nothing."""
    entry, offer = them.entry, them.pack.offer
    if not entry.takes_all:
        return entry
    if offer.is_chosen and entry.skills is None and not (them.pack.skills or entry.exclude):
        fix = f"`skillgen add {shown(entry.source)} --list` shows all; --skill takes one by name"
        raise fault(them.pack.location.spec, None, "; ".join(["it offers no skill", *offer.notes]), fix)
    picks = dict.fromkeys([*offer.only_by_name, *(it for it in entry.picks if it in them.internal)])
    return evolve(entry, skills=[EVERY, *picks] if picks or offer.holds_back else None)
