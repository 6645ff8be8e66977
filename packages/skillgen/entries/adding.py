"""Lists a source in `skillgen.yaml`, and changes its entry until the project builds."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from attrs import evolve

from skillgen.entries.changes import ConfigText, pack_of, with_config
from skillgen.entries.offered import offered_by, read_typed
from skillgen.errors import NoSuchSkill, NotOffered, Problem, Report, SkillgenError, fault, slashed
from skillgen.files.read import is_within
from skillgen.load import load
from skillgen.loader.graph import PackReference
from skillgen.manifest import generated_ids
from skillgen.model.entry import EVERY, PackEntry
from skillgen.model.names import ID_RULE, is_id
from skillgen.model.output import Output
from skillgen.model.targets import DEFAULT_TARGET, OTHER_NAMES, TARGETS, choose_targets
from skillgen.project.clashes import Adjustment, Newcomers, adjustments, refuse_clashing_picks
from skillgen.project.config import Project
from skillgen.project.edit_config import with_items
from skillgen.project.listed_packs import identity_of, saved_spelling, shown
from skillgen.resolver.resolve import Loaded
from skillgen.run import Run
from skillgen.sources.shapes import is_remote, path_of
from skillgen.sources.spec import parse_remote
from skillgen.templating.variables import Values


class Sending(NamedTuple):
    """Where the user wants an entry's skills. What is not given stays as the entry has it."""

    folder: str | None = None
    """As typed: from the current folder."""
    targets: Sequence[str] = ()

    @property
    def is_given(self) -> bool:
        return self.folder is not None or bool(self.targets)

    def applied_to(self, entry: PackEntry, project: Project) -> PackEntry:
        choose_targets(self.targets)
        entry = evolve(entry, targets=list(dict.fromkeys(self.targets)) or entry.targets)
        if self.folder is None:
            return entry
        if not os.path.isdir(self.folder):
            raise fault(self.folder, None, "no such folder", "create it, or give a subfolder of the project")
        real, root = os.path.realpath(self.folder), os.path.realpath(project.root)
        folder = slashed(os.path.relpath(real, root) if is_within(real, root) else real)
        project.check_subfolder(folder)
        return evolve(entry, folder="" if folder == "." else folder)


def saved_source(spec: str, run: Run, may_be_a_skill: bool) -> tuple[str, tuple[str, ...]]:
    """The source as `skillgen.yaml` spells it, and the skills that its address picks."""
    pasted = read_typed(spec, run)
    try:
        base = run.project.listing.base
        return saved_spelling(pasted.source, base, not run.project.is_personal), pasted.skills
    except SkillgenError as error:
        if may_be_a_skill and is_id(spec):
            problem = error.problems[0]
            fix = f"if it is a skill, write --skill {spec}\n  {problem.fix}"
            raise SkillgenError(problem._replace(fix=fix)) from None
        raise


def list_source(
    edit: ConfigText, run: Run, wanted: PackEntry, name: str | None, widens: bool, sending: Sending
) -> int:
    """Returns the entry's place. If it `widens`, a source that is given bare ends its entry's picks.

    `sending` moves a listed source. Picks that are sent elsewhere than its other skills get their own entry.
    """
    root, source, rename = run.project.listing.base, wanted.source, dict(wanted.rename)
    picks, wanted = list(dict.fromkeys(wanted.skills or ())), sending.applied_to(wanted, run.project)
    twins = [
        n for n, it in enumerate(edit.entries) if identity_of(it.source, root) == identity_of(source, root)
    ]
    place = min(twins, key=lambda it: edit.entries[it].reach != wanted.reach, default=None)
    names_skills = bool(picks or rename) or name is not None
    is_another = place is None or _is_another_version(source, edit.entries[place], names_skills, root)
    if place is not None and not is_another:
        source = edit.entries[place].source
    if name is not None:
        rename[_the_one_skill(picks, source, run)] = name
    for new_id in rename.values():
        if not is_id(new_id):
            raise fault(None, None, f'"{new_id}" is not a valid skill id', ID_RULE)
    if place is None:
        return edit.append(evolve(wanted, skills=picks or None, rename=rename))
    entry = sending.applied_to(edit.entries[place], run.project)
    if picks and entry.reach != edit.entries[place].reach and set(picks) != set(entry.skills or ()):
        return edit.append(evolve(wanted, source=source, skills=picks, rename=rename))
    if is_another:
        entry = evolve(entry, source=source)
    elif widens and not (names_skills or entry.takes_all):
        picks = [EVERY]
    # A skill that was renamed is picked already, and may be given another name.
    old_names = {new_id: old_name for old_name, new_id in entry.rename.items()}
    picks = [old_names.get(pick, pick) for pick in picks]
    rename = {old_names.get(skill, skill): new_id for skill, new_id in rename.items()}
    rename = {skill: new_id for skill, new_id in (entry.rename | rename).items() if skill != new_id}
    _refuse_stranded_overlays(entry, rename, run.project)
    if picks:
        held = [EVERY, *_taken_by_name(entry, run)] if entry.skills is None else entry.skills
        entry = evolve(entry, skills=list(dict.fromkeys([*held, *picks])))
    edit.replace(place, evolve(entry, exclude=[it for it in entry.exclude if it not in picks], rename=rename))
    return place


def save_exclusions(edit: ConfigText, project: Project, places: Sequence[int], names: list[str]) -> None:
    """`pack.yaml` has no list for all its entries together, so there they go into those that are added."""
    if not project.is_pack:
        listed = dict(project.listed("exclude"))
        edit.text = with_items(edit.text, "exclude", [it for it in names if it not in listed], edit.path)
        return
    for place in places:
        entry = edit.entries[place]
        edit.replace(place, evolve(entry, exclude=list(dict.fromkeys([*entry.exclude, *names]))))


def trust(edit: ConfigText, places: Sequence[int]) -> None:
    for place in places:
        edit.replace(place, evolve(edit.entries[place], trusted=True))


def list_agents(edit: ConfigText, run: Run, names: list[str]) -> None:
    """A project that has only had the default target keeps it, or the next `emit` would delete its skills."""
    choose_targets(names, folders=run.project.own_folders)
    listed = [it if isinstance(it, str) else it.name for it, _ in run.project.listed("targets")]
    if not listed and (run.project.config or any(map(generated_ids, run.folders))):
        names = [DEFAULT_TARGET.name, *names]
    has = {OTHER_NAMES.get(name, name) for name in listed}
    wanted = dict.fromkeys(OTHER_NAMES.get(name, name) for name in names)
    edit.text = with_items(edit.text, "targets", [name for name in wanted if name not in has], edit.path)


def news(before: Sequence[PackEntry], after: Sequence[PackEntry]) -> Iterator[str]:
    for place, entry in enumerate(after):
        old = before[place] if place < len(before) else PackEntry(entry.source, [])
        if entry.takes_all and not old.takes_all and place < len(before):
            yield f"took every skill that {shown(entry.source)} offers"
        if entry.reach != old.reach:
            agents = f", for {', '.join(entry.targets)} only" if entry.targets else ""
            yield f"the skills of {shown(entry.source)} go to {entry.folder or 'the top folder'}{agents}"
        back = [name for name in old.exclude if name not in entry.exclude]
        for pick in dict.fromkeys([*(it for it in entry.picks if it not in old.picks), *back]):
            yield f"picked {pick}" + (f" as {entry.rename[pick]}" if pick in entry.rename else "")


def fit_entries(run: Run, edit: ConfigText, places: Sequence[int]) -> tuple[list[Output], Values, list[str]]:
    """Renames or excludes what would stop `emit`, in the entries at `places`. Returns the build, and notes.

    A second trial is needed only if the first changed something, and a third if a target refuses a skill.
    """
    steps: list[Adjustment] = []
    is_first = True
    while True:
        report, before = Report(), edit.text
        run.use(with_config(run.project, edit.text))
        loaded = _loaded(run, [edit.entries[place] for place in places], report)
        newcomers = {
            place: Newcomers(edit.entries[place], pack, loaded, run.project.root, run.folders)
            for place in places
            if (pack := pack_of(edit.entries[place], loaded, run.project))
        }
        if is_first:
            kept = (it for place, it in enumerate(edit.entries) if place not in places)
            others = [pack for it in kept if (pack := pack_of(it, loaded, run.project))]
            for place, needed in zip(newcomers, adjustments(list(newcomers.values()), others), strict=True):
                steps += _apply(needed, edit, place)
            is_first = False
        if edit.text == before and not run.project.is_pack:
            for them in newcomers.values():
                _let_through(them, edit, run)
        if edit.text != before:
            continue
        try:
            refuse_clashing_picks([it for it in newcomers.values() if not it.entry.takes_all])
            outputs = run.build(loaded, report=report)
            break
        except SkillgenError as error:
            for place, them in newcomers.items():
                steps += _apply(them.for_faults(error.problems), edit, place)
            if edit.text == before:
                raise
    for place, them in newcomers.items():
        edit.replace(place, _tidied(them))
    run.use(with_config(run.project, edit.text))
    # The warnings about what a source holds back are settled now, and the notes say the same.
    run.report.warnings += (it for it in report.warnings if not isinstance(it, NotOffered))
    notes = [*(note for them in newcomers.values() for note in them.pack.offer.notes), *map(str, steps)]
    notes += (note for them in newcomers.values() for note in _unasked(them, outputs))
    notes += dict.fromkeys(note for them in newcomers.values() for note in _out_of_sight(them.entry, run))
    return outputs, loaded.values, list(map(run.sources.shown, notes))


def _unasked(them: Newcomers, outputs: Sequence[Output]) -> Iterator[str]:
    """Names the required skills that came with a pick."""
    for pack in () if them.entry.takes_all else (*them.pack.ancestors, them.pack):
        for draft in (it for it in pack.skills if it.key in pack.offer.if_required):
            if any(draft.id in output.skills for output in outputs):
                yield f"took {draft.id} too: it is required"


def _out_of_sight(entry: PackEntry, run: Run) -> Iterator[str]:
    targets = run.project.targets(entry.targets) if entry.reach.folder else ()
    if names := [
        it for target in targets for it in (target.name, *target.also_for) if not TARGETS[it].looks_down
    ]:
        yield f"for the skills in {entry.reach.folder}, start {' or '.join(names)} there, or turn on `index`"


def _loaded(run: Run, added: Sequence[PackEntry], report: Report) -> Loaded:
    """The entries that are being added have no place, which tells the loader that they are not saved yet."""
    references = [
        it._replace(path=None, line=None) if it.entry in added else it for it in run.inputs.references
    ]
    return load(run.inputs._replace(references=references), run.sources, report)


def _let_through(them: Newcomers, edit: ConfigText, run: Run) -> None:
    """The project's own `skills` and `exclude` must not hold back what was just picked."""
    project, selection, entry = run.project, them.loaded.selection, them.entry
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
            run.report.warn(edit.path, line, cause, "take it out of that list")


def _apply(steps: list[Adjustment], edit: ConfigText, place: int) -> list[Adjustment]:
    entry = edit.entries[place]
    for step in steps:
        entry = step.applied_to(entry)
    edit.replace(place, entry)
    return steps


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


def _is_another_version(source: str, entry: PackEntry, names_skills: bool, root: str) -> bool:
    """A skill that is asked for with no ref comes from the entry's ref, so that the others do not move."""
    remote = parse_remote(source) if is_remote(source) else None
    if names_skills and remote and remote.kind == "git" and not remote.ref:
        return False
    return shown(entry.source) != shown(source) and not os.path.isdir(path_of(source, root))


def _refuse_stranded_overlays(old: PackEntry, rename: Mapping[str, str], project: Project) -> None:
    """Overlays and edits are found by their skill's id."""
    folder = project.listing.base if project.is_pack else project.own_pack.folder
    for skill in sorted({*old.rename, *rename}):
        was, now = old.rename.get(skill, skill), rename.get(skill, skill)
        # An id that the entry does not give may be another pack's, and that is why it is being renamed.
        is_given = skill in (*old.rename, *old.picks) or (old.takes_all and skill not in old.exclude)
        if was == now or not is_id(was) or not is_given:
            continue
        names = [f"overlays/{it}" for it in (f"{was}.md", f"{was}.md.jinja", was, f".base/{was}")]
        names.append(f"edits/{was}")
        if paths := [slashed(path) for name in names if os.path.exists(path := os.path.join(folder, name))]:
            fix = f'first rename these from "{was}" to "{now}", then run this again: {", ".join(paths)}'
            raise fault(None, None, f'"{was}" has an overlay or edits, which would be left behind', fix)


def _taken_by_name(entry: PackEntry, run: Run) -> Sequence[str]:
    """What a plain entry gives the project beyond its source's offer. It must not go when picks come."""
    reference = PackReference(entry.source, run.project.listing.base, entry=entry)
    loaded = load(run.inputs._replace(references=[reference]), run.sources, Report())
    return pack.offer.only_by_name if (pack := pack_of(entry, loaded, run.project)) else ()


def _the_one_skill(picks: Sequence[str], source: str, run: Run) -> str:
    """What `--as` names: the one pick, or the only skill of the source."""
    if not picks:
        picks = [it.id for it in offered_by(source, run.project.listing.base, run) if not it.held_back]
    if len(picks) != 1 or picks[0] == EVERY:
        raise fault(
            None, None, "--as names one skill", "give one --skill with it, and add again for the next"
        )
    return picks[0]


@contextmanager
def faults_as_typed(run: Run, edit: ConfigText) -> Iterator[None]:
    """Words a fault for the user, who has not seen the text that is being tried."""

    def reworded(problem: Problem) -> Problem:
        if problem.path and problem.line and os.path.realpath(problem.path) == os.path.realpath(edit.path):
            at = slice(problem.line - 1, problem.line)
            if edit.text.splitlines()[at] != edit.saved.splitlines()[at]:
                problem = problem._replace(path=None, line=None)
        return _with_pin_named(problem, run)

    try:
        yield
    except SkillgenError as error:
        raise type(error)(*map(reworded, error.problems)) from None


def _with_pin_named(problem: Problem, run: Run) -> Problem:
    """A source that the project has already is read at its pin, which may be older than the skill."""
    source = re.split("[# ]", problem.cause)[0]
    if isinstance(problem, NoSuchSkill) and (pin := run.sources.pinned(source)):
        fix = f"{problem.fix}. If the skill is new, first run `{run.project.command('update')}`"
        return problem._replace(cause=f"{problem.cause} at its pin, {pin.revision[:12]}", fix=fix)
    return problem
