"""`update` and `outdated`: moving the pins of remote packs, and seeing which could move."""

from collections.abc import Iterable

from attrs import asdict, evolve, frozen

from skillgen.deliver import conflicts_in, unsettled, warn_if_over_budget
from skillgen.edits.scope import has_old_overlays
from skillgen.edits.updating import insist_on_adopted, stranded_appends, without_gone_skills
from skillgen.entries.changes import (
    PackChanges,
    changes_made,
    configured,
    emit_saved,
    listed_entries,
    listed_sources,
    look_at_entries,
    save_changes,
    with_config,
)
from skillgen.entries.updating import (
    SkillChange,
    keys_to_move,
    move_pins,
    skill_changes,
    warn_of_held_pins,
    without_new_internal_skills,
)
from skillgen.errors import Problem, Report, SkillgenError
from skillgen.load import load
from skillgen.model.output import Ask
from skillgen.model.pack import EditConflict
from skillgen.project.clashes import ways_past
from skillgen.request import StrPath, as_list, make_request
from skillgen.review import review_of
from skillgen.run import Run, open_run
from skillgen.sources.shapes import is_remote
from skillgen.sources.spec import SourceSpec, parse_remote
from skillgen.sources.upstream import Upstream
from skillgen.trust.consent import listed, obtain_consent
from skillgen.upgrades import changed_built_ins


@frozen(kw_only=True)
class Updated(PackChanges):
    releases: dict[str, str]
    """Each source whose tag `latest` moved, and what it became."""
    skills: tuple[SkillChange, ...]
    conflicts: tuple[Problem, ...]
    """Adopted edits that the new pins contradict. The pins move all the same, and `settle` ends each."""


@frozen
class PinStatus:
    source: str
    pinned: str
    newest: str
    """The commit or digest that its ref or address has now; for a commit, that of the default branch."""
    release: str | None
    """A newer release tag, which `update --latest` moves to."""
    fixed: bool
    """Whether the source itself names a commit or a digest, which `update` never moves."""
    outdated: bool
    chosen_by: str = ""
    """The pack whose lock has the pin, or whose `extends` has the tag. Only that pack can move it."""


@frozen
class Outdated:
    pins: tuple[PinStatus, ...]
    errors: tuple[Problem, ...]
    """Of the sources that could not be asked, which are not among `pins`."""
    warnings: tuple[Problem, ...]


def update(
    packs: StrPath | Iterable[StrPath] = (),
    *,
    latest: bool = False,
    dry_run: bool = False,
    diff: bool = False,
    emit: bool = True,
    yes: bool = False,
    ask: Ask | None = None,
    project: StrPath = "",
    global_: bool = False,
) -> Updated:
    """Pins remote packs, all or those given by name or source, to what their refs and URLs hold now.

    `latest` first moves each release tag to the newest. `diff` is a dry run that gives each skill's diff.
    Without `emit`, no skill is written.
    """
    dry_run, emitted = dry_run or diff, None
    request = make_request({"project": project, "global_": global_})
    with open_run(request, "look" if dry_run else "configure") as run:
        seen = look_at_entries(run.project)
        old = configured(run.project)
        keys = keys_to_move(as_list(packs), run.lock, run)
        move = move_pins(run, old, keys, latest)
        if not dry_run and has_old_overlays(move.loaded, run):
            from skillgen.migrate.rewrite import rewrite

            if rewrite(run, (move.old or move).loaded):
                move = move_pins(run, old, keys, latest)
        warn_of_held_pins(keys if packs else set(), run)
        text, loaded, before = move.text, move.loaded, move.old if move.has_moved else None
        gone, notes = list[EditConflict](), list[str]()
        if before:
            text, notes = without_new_internal_skills(text, run, before.loaded, loaded)
            if notes:
                run.use(with_config(run.project, text))
                loaded = run.load()
            loaded, gone = without_gone_skills(run, before.outputs, loaded)
        try:
            outputs = move.old.outputs if move.old and move.old.loaded is loaded else run.build(loaded)
        except SkillgenError as error:
            advice = ways_past(error.problems, loaded, before.loaded if before else None, old.listing.path)
            raise type(error)(*error.problems, *advice) from None
        skills: tuple[SkillChange, ...] = ()
        if before:
            skills = skill_changes(before.outputs, outputs, diff)
            run.report.warnings += stranded_appends(run, before.loaded, loaded)
            run.report.changed = {it.id for it in skills}
        warn_if_over_budget(outputs, run.report)
        found = review_of(run, outputs)
        if dry_run:
            run.report.warnings += listed(found.new)
            found = evolve(found, new=())
        else:
            if before:
                insist_on_adopted(run, before.outputs, outputs)
            obtain_consent(found.new, yes, ask)
            save_changes(old, run, text, found, seen)
            # The generated files are the last whole copy of an edited skill that upstream removed.
            if emit and not gone:
                emitted = emit_saved(run, outputs, loaded.values)
    found_conflicts = [*gone, *conflicts_in(outputs)]
    if dry_run:
        run.report.warnings += (it.problem for it in found_conflicts)
    conflicts = () if dry_run else unsettled(run, found_conflicts, "the pins have moved")
    changes = asdict(changes_made(old, run, found, notes, emitted, is_saved=not dry_run), recurse=False)
    return Updated(**changes, releases=move.releases, skills=skills, conflicts=conflicts)


def outdated(*, project: StrPath = "", global_: bool = False) -> Outdated:
    """Asks each pinned source what it holds now. Changes nothing in the project."""
    with open_run(make_request({"project": project, "global_": global_})) as run:
        configured(run.project)
        lock = run.lock
        sources, upstream, pins = _listed_sources(run), Upstream(run.sources.admit), []
        for key in sorted(sources.keys() - lock.keys() - run.idle_keys):
            run.report.warn(key, None, "it has no pin yet", f"run `{run.project.command('emit')}`")
        named_by: dict[str, str] = {}
        if lock.keys() - sources.keys() or any(it.trusted for it in listed_entries(run.project)):
            named_by = {key: name for key, name in _extended_sources(run).items() if key not in sources}
            # The lock hides a download's parameters, which only the pack that extends it can give.
            sources |= {key: fetched.source for key, fetched in run.sources.remote.items()}
        upstream.ask(sources.get(key) or parse_remote(key) for key, it in lock.items() if not it.pin.dispute)
        for key, locked in sorted(lock.items()):
            with run.report.collecting():
                if locked.pin.dispute:
                    raise SkillgenError(locked.pin.dispute)
                pinned = locked.pin.revision
                newest = upstream.newest(sources.get(key) or parse_remote(key), pinned)
                is_behind = newest.revision != pinned or newest.release is not None
                status = PinStatus(key, pinned, newest.revision, newest.release, newest.is_fixed, is_behind)
                held = run.sources.pack_pins.get(key)
                chooser = held.pack if held else named_by.get(key, "") if newest.release else ""
                pins.append(evolve(status, chosen_by=chooser))
        run.report.warnings += changed_built_ins(run)
    return Outdated(tuple(pins), tuple(run.report.errors), run.warnings)


def _extended_sources(run: Run) -> dict[str, str]:
    """The name of a pack that extends each. A project that does not load still has pins to show."""
    try:
        packs = load(run.inputs, run.sources, Report()).packs
    except SkillgenError:
        return {}
    extended = ((spec, pack) for pack in packs if pack.file for spec in pack.file.extends)
    return {parse_remote(spec).key: pack.name for spec, pack in extended if is_remote(spec)}


def _listed_sources(run: Run) -> dict[str, SourceSpec]:
    sources = {}
    for spec in listed_sources(run.project):
        if is_remote(spec):
            with run.report.collecting():
                source = parse_remote(spec)
                sources[source.key] = source
    return sources
