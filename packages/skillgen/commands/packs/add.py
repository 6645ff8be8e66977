"""`add`: lists packs in `skillgen.yaml`, with what is taken from each, and pins them."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from attrs import evolve

from skillgen.commands.budget import warn_if_over_budget
from skillgen.commands.packs.changes import (
    Edit,
    PackChanges,
    as_edited,
    changes_made,
    listed_entries,
    pack_of,
    save_changes,
)
from skillgen.commands.packs.fit_entries import fit_entries
from skillgen.commands.packs.offered import offered_by
from skillgen.commands.pinning import review_of
from skillgen.commands.unsettled import open_questions, to_settle
from skillgen.errors import NoSuchSkill, Problem, Report, SkillgenError, fault, slashed
from skillgen.loader.graph import PackReference
from skillgen.manifest import generated_ids
from skillgen.model.names import ID_RULE, is_id
from skillgen.model.output import Ask
from skillgen.model.pack import CONFIG_FILE, EVERY, LOCK_FILE, PackEntry
from skillgen.model.targets import DEFAULT_TARGET, OTHER_NAMES, choose_targets
from skillgen.project.config import Project
from skillgen.project.edit_config import with_items, with_values
from skillgen.project.listed_packs import identity_of, saved_spelling, shown
from skillgen.request import StrPath, as_list, make_request
from skillgen.run import Run, open_run
from skillgen.sources.address import read_address
from skillgen.sources.shapes import is_remote, path_of
from skillgen.sources.spec import parse_remote
from skillgen.trust.consent import obtain_consent
from skillgen.writer.user_files import look_at


def add(
    sources: StrPath | Iterable[StrPath],
    *,
    skills: str | Iterable[str] = (),
    rename: Mapping[str, str] | None = None,
    name: str | None = None,
    exclude: str | Iterable[str] = (),
    vars: Mapping[str, str] | None = None,
    targets: str | Iterable[str] = (),
    yes: bool = False,
    ask: Ask | None = None,
    project: StrPath = "",
    global_: bool = False,
) -> PackChanges:
    """Lists packs in `skillgen.yaml` and pins them, if the project still resolves with them.

    `skills` are picks, which extend those of a listed source. `rename` maps a skill to its new id, and `name`
    is the new id of the one skill that is picked. Of a source that is taken whole, what would stop `emit` is
    renamed or excluded. Another ref of a listed source takes its place. `exclude`, `vars` and `targets` are
    saved too.
    """
    specs, picks = as_list(sources), as_list(skills)
    if len(specs) > 1 and (picks or rename or name):
        raise fault(None, None, "--skill and --as go with one source", "add each source by itself")
    with open_run(make_request({"project": project, "global_": global_}), "configure") as run:
        seen = look_at(run.project.root, [CONFIG_FILE, LOCK_FILE])
        old, edit = run.project, Edit(run.project)
        if old.is_pack:
            edit.append(PackEntry("."))
        places: list[int] = []
        widens = not (exclude or vars or targets)
        for spec in specs:
            source, picked = _as_saved(spec, run, may_be_a_skill=bool(places))
            places.append(
                _list_source(edit, run, source, [*picked, *picks], dict(rename or {}), name, widens)
            )
        if targets:
            _list_targets(edit, run, as_list(targets))
            run = evolve(run, folders=run.request.destinations.folders(as_edited(run, edit.text).project))
        listed = dict(old.listed("exclude"))
        unlisted = [skill for skill in dict.fromkeys(as_list(exclude)) if skill not in listed]
        edit.text = with_items(edit.text, "exclude", unlisted, edit.path)
        edit.text = with_values(edit.text, "vars", vars or {}, edit.path)
        try:
            edited, outputs, notes = fit_entries(run, edit, list(dict.fromkeys(places)))
        except SkillgenError as error:
            raise type(error)(*(_with_pin_named(problem, run) for problem in error.problems)) from None
        warn_if_over_budget(outputs, run.report)
        _sum_up_conflicts(edited)
        found = review_of(edited, outputs)
        obtain_consent(found.new, yes, ask)
        save_changes(old, edit.text, found, seen)
    return changes_made(old, edited, found, [*_news(listed_entries(old), edit.entries), *notes])


def _news(before: Sequence[PackEntry], after: Sequence[PackEntry]) -> Iterator[str]:
    for place, entry in enumerate(after):
        old = before[place] if place < len(before) else PackEntry(entry.source, [])
        if entry.takes_all and not old.takes_all and place < len(before):
            yield f"took every skill that {shown(entry.source)} offers"
        back = [name for name in old.exclude if name not in entry.exclude]
        for pick in dict.fromkeys([*(it for it in entry.picks if it not in old.picks), *back]):
            yield f"picked {pick}" + (f" as {entry.rename[pick]}" if pick in entry.rename else "")


def _sum_up_conflicts(run: Run) -> None:
    """Edits that conflict with upstream have nothing to do with `add`, so one line reminds of them all."""
    if conflicts := open_questions(run):
        run.report.warnings = [it for it in run.report.warnings if it not in conflicts]
        run.report.warnings.append(to_settle({it.skill_id for it in conflicts}, run))


def _list_targets(edit: Edit, run: Run, names: list[str]) -> None:
    """A project that has only had the default target keeps it, or the next `emit` would delete its skills."""
    choose_targets(names)
    listed = [it if isinstance(it, str) else it.name for it, _ in run.project.listed("targets")]
    if not listed and (run.project.config or any(map(generated_ids, run.folders))):
        names = [DEFAULT_TARGET.name, *names]
    has = {OTHER_NAMES.get(name, name) for name in listed}
    wanted = dict.fromkeys(OTHER_NAMES.get(name, name) for name in names)
    edit.text = with_items(edit.text, "targets", [name for name in wanted if name not in has], edit.path)


def _as_saved(spec: str, run: Run, may_be_a_skill: bool) -> tuple[str, tuple[str, ...]]:
    """The source as `skillgen.yaml` spells it, and the skills that its address picks."""
    pasted = read_address(spec, run.report)
    run.sources.use_login(pasted)
    try:
        return saved_spelling(pasted.source, run.project.root, not run.project.is_personal), pasted.skills
    except SkillgenError as error:
        if may_be_a_skill and is_id(spec):
            problem = error.problems[0]
            fix = f"if it is a skill, write --skill {spec}\n  {problem.fix}"
            raise SkillgenError(problem._replace(fix=fix)) from None
        raise


def _list_source(
    edit: Edit,
    run: Run,
    source: str,
    picks: list[str],
    rename: dict[str, str],
    name: str | None,
    widens: bool,
) -> int:
    """Returns the entry's place. If it `widens`, a source that is given bare ends its entry's picks."""
    root, picks = run.project.root, list(dict.fromkeys(picks))
    if name is not None:
        rename[_the_one_skill(picks, source, run)] = name
    for new_id in rename.values():
        if not is_id(new_id):
            raise fault(None, None, f'"{new_id}" is not a valid skill id', ID_RULE)
    twins = (
        n for n, it in enumerate(edit.entries) if identity_of(it.source, root) == identity_of(source, root)
    )
    if (place := next(twins, None)) is None:
        return edit.append(PackEntry(source, picks or None, [], rename))
    entry = edit.entries[place]
    if _is_another_version(source, entry, bool(picks or rename), root):
        entry = evolve(entry, source=source)
    elif widens and not (picks or rename or entry.takes_all):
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


def _is_another_version(source: str, entry: PackEntry, names_skills: bool, root: str) -> bool:
    """A skill that is asked for with no ref comes from the entry's ref, so that the others do not move."""
    if (
        names_skills
        and is_remote(source)
        and (remote := parse_remote(source)).kind == "git"
        and not remote.ref
    ):
        return False
    return shown(entry.source) != shown(source) and not os.path.isdir(path_of(source, root))


def _refuse_stranded_overlays(old: PackEntry, rename: Mapping[str, str], project: Project) -> None:
    """An overlay is found by its skill's id."""
    folder = os.path.join(project.own_pack.folder, "overlays")
    for skill in sorted({*old.rename, *rename}):
        was, now = old.rename.get(skill, skill), rename.get(skill, skill)
        # An id that the entry does not give may be another pack's, and that is why it is being renamed.
        is_given = skill in (*old.rename, *old.picks) or (old.takes_all and skill not in old.exclude)
        if was == now or not is_id(was) or not is_given:
            continue
        names = (f"{was}.md", f"{was}.md.jinja", was, os.path.join(".base", was))
        if paths := [slashed(path) for name in names if os.path.exists(path := os.path.join(folder, name))]:
            fix = f'first rename these from "{was}" to "{now}", then run this again: {", ".join(paths)}'
            raise fault(None, None, f'"{was}" has an overlay, which would be left behind', fix)


def _taken_by_name(entry: PackEntry, run: Run) -> Sequence[str]:
    """What a plain entry gives the project beyond its source's offer. It must not go when picks come."""
    loaded = evolve(run, report=Report()).load([PackReference(entry.source, run.project.root, entry=entry)])
    return pack.offer.only_by_name if (pack := pack_of(entry, loaded)) else ()


def _the_one_skill(picks: Sequence[str], source: str, run: Run) -> str:
    """What `--as` names: the one pick, or the only skill of the source."""
    if not picks:
        picks = [it.id for it in offered_by(source, run.project.root, run) if not it.held_back]
    if len(picks) != 1 or picks[0] == EVERY:
        raise fault(
            None, None, "--as names one skill", "give one --skill with it, and add again for the next"
        )
    return picks[0]


def _with_pin_named(problem: Problem, run: Run) -> Problem:
    """A source that the project has already is read at its pin, which may be older than the skill."""
    source = re.split("[# ]", problem.cause)[0]
    if isinstance(problem, NoSuchSkill) and (pin := run.sources.pinned(source)):
        fix = f"{problem.fix}. If the skill is new, first run `{run.project.command('update')}`"
        return problem._replace(cause=f"{problem.cause} at its pin, {pin.revision[:12]}", fix=fix)
    return problem
