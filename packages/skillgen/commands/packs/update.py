"""`update`: moves the pins of remote packs, and says what that does to the skills."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from attrs import asdict, evolve, frozen

from skillgen.commands.budget import warn_if_over_budget
from skillgen.commands.packs.changes import (
    PackChanges,
    as_edited,
    changes_made,
    config_text,
    configured,
    listed_entries,
    pack_of,
    save_changes,
)
from skillgen.commands.packs.named_packs import places_of
from skillgen.commands.packs.obstacles import Newcomers
from skillgen.commands.packs.skill_changes import SkillChange, skill_changes
from skillgen.commands.packs.way_past import build_or_advise
from skillgen.commands.pinning import review_of
from skillgen.commands.unsettled import raise_unsettled
from skillgen.errors import ConflictError, Problem, Report, SkillgenError
from skillgen.model.output import Ask, Output
from skillgen.model.pack import CONFIG_FILE, LOCK_FILE
from skillgen.project.edit_config import with_entry_changed, with_item_replaced, without_items
from skillgen.request import StrPath, as_list, make_request
from skillgen.resolver.resolve import Loaded
from skillgen.resolver.selection import DraftFinder
from skillgen.run import Run, open_run
from skillgen.sources.address import with_ref
from skillgen.sources.locate import Session
from skillgen.sources.shapes import is_remote
from skillgen.sources.spec import parse_remote
from skillgen.trust.consent import listed, obtain_consent
from skillgen.trust.lockfile import Lock
from skillgen.writer.apply import carry_out
from skillgen.writer.replaced import remember_outputs
from skillgen.writer.user_files import look_at


@frozen(kw_only=True)
class Updated(PackChanges):
    releases: dict[str, str]
    """Each source whose tag `latest` moved, and what it became."""
    skills: tuple[SkillChange, ...]
    conflicts: tuple[Problem, ...]
    """Adopted edits that the new pins contradict. The pins move all the same, and `settle` ends each."""


@frozen
class _Build:
    loaded: Loaded
    outputs: list[Output]


def update(
    packs: StrPath | Iterable[StrPath] = (),
    *,
    latest: bool = False,
    dry_run: bool = False,
    diff: bool = False,
    yes: bool = False,
    ask: Ask | None = None,
    project: StrPath = "",
    global_: bool = False,
) -> Updated:
    """Pins remote packs, all or those given by name or source, to what their refs and URLs hold now.

    `latest` first moves each release tag to the newest. `diff` is a dry run that gives each skill's diff.
    """
    dry_run = dry_run or diff
    request = make_request({"project": project, "global_": global_})
    with open_run(request, "look" if dry_run else "configure") as run:
        seen = look_at(run.project.root, [CONFIG_FILE, LOCK_FILE])
        old = configured(run.project)
        lock = run.lock()
        keys = _keys_to_move(as_list(packs), lock, run)
        run.sources.unpin(keys)
        text, releases = _with_newest_releases(run, keys) if latest else (config_text(old), {})
        text, edited, loaded = _load_without_gone_exclusions(run, text)
        with _at_old_pins(run, lock) as before:
            overlays, notes = None, list[str]()
            if before:
                text, notes = _without_new_internal_skills(text, edited, before.loaded, loaded)
            if notes:
                edited = as_edited(run, text)
                loaded = edited.load()
            if before and old.has_own_pack:
                from skillgen.commands.adopt.upgrade import upgrade_overlays

                loaded, overlays = upgrade_overlays(edited, before.loaded, before.outputs, loaded)
            outputs = build_or_advise(edited, loaded, before.loaded if before else None)
            skills = skill_changes(before.outputs, outputs, diff) if before else ()
            warn_if_over_budget(outputs, run.report)
            found = review_of(edited, outputs)
            if dry_run:
                run.report.warnings += listed(found.new)
                found = evolve(found, new=())
            else:
                obtain_consent(found.new, yes, ask)
                # First, since only the old pins can tell what the user's edits were made against.
                remember_outputs(before.outputs if before else [], {skill.id for skill in skills})
                carry_out([overlays] if overlays else [])
                save_changes(old, text, found, seen)
    changes = changes_made(old, edited, found, notes, is_saved=not dry_run)
    conflicts = () if dry_run else _conflicts(run)
    changes = evolve(changes, warnings=tuple(it for it in changes.warnings if it not in conflicts))
    return Updated(**asdict(changes, recurse=False), releases=releases, skills=skills, conflicts=conflicts)


def _keys_to_move(names: list[str], lock: Lock, run: Run) -> set[str]:
    specs = [spec for spec, _ in run.project.listed("packs")]
    if not names:
        return {*lock, *(_key_of(spec) for spec in specs)}
    # A source that only another pack extends is named as the lock names it.
    keys = {name for name in names if name in lock}
    for index in places_of([name for name in names if name not in keys], run, "update {pack}"):
        if not is_remote(spec := specs[index]):
            run.report.warn(None, None, f'"{spec}" is not a remote pack, so it has no pin to move')
        keys.add(_key_of(spec))
    return keys - {""}


def _key_of(spec: str) -> str:
    """Empty for a local source, and for a bad one, which the loader reports with its line."""
    try:
        return parse_remote(spec).key if is_remote(spec) else ""
    except SkillgenError:
        return ""


def _with_newest_releases(run: Run, keys: set[str]) -> tuple[str, dict[str, str]]:
    from skillgen.sources.upstream import Upstream

    text, upstream, moved = config_text(run.project), Upstream(), {}
    for index, (spec, _) in enumerate(run.project.listed("packs")):
        if (key := _key_of(spec)) and key in keys and (tag := upstream.release(parse_remote(spec))):
            text = with_item_replaced(text, "packs", index, with_ref(spec, tag), run.project.config_path)
            moved[key] = with_ref(key, tag)
    return text, moved


def _load_without_gone_exclusions(run: Run, text: str) -> tuple[str, Run, Loaded]:
    """An exclusion that matches nothing would stop every later `emit`, so it leaves `skillgen.yaml`."""
    edited = as_edited(run, text)
    loaded, path = edited.load(), run.project.config_path
    finder, excluded = DraftFinder(loaded.packs), list(enumerate(edited.project.listed("exclude")))
    if not (gone := {index: name for index, (name, _) in excluded if not finder.find(name)}):
        return text, edited, loaded
    text = without_items(text, "exclude", gone, path)
    for name in gone.values():
        run.report.warn(path, None, f'there is no skill "{name}" any more, so its exclusion is dropped')
    run.report.errors.clear()
    edited = as_edited(run, text)
    return text, edited, edited.load()


def _without_new_internal_skills(text: str, run: Run, old: Loaded, new: Loaded) -> tuple[str, list[str]]:
    """Excludes them as `add` would have. Returns the text of `skillgen.yaml`, and a note for each."""
    known, notes = {draft.id for pack in old.packs for draft in pack.skills}, []
    for place, entry in enumerate(listed_entries(run.project)):
        pack = pack_of(entry, new)
        for step in Newcomers(entry, pack, new, run).for_internal() if pack else ():
            if step.name not in known:
                changed = step.applied_to(entry)
                text = with_entry_changed(text, place, entry, changed, run.project.config_path)
                entry = changed
                notes.append(str(step))
    return text, notes


@contextmanager
def _at_old_pins(run: Run, lock: Lock) -> Iterator[_Build | None]:
    """The build that the lock gives today; none if no pin moves. Its files last as long as the block."""
    now = {key: fetched.pin.revision for key, fetched in run.sources.remote.items()}
    report, build = Report(), None
    # Of two sides that disagree, ours stands for what the project had.
    pins = {key: evolve(locked.pin, dispute=None) for key, locked in lock.items()}
    before = evolve(run, sources=Session(pins.get, report), report=report)
    try:
        if now != {key: locked.pin.revision for key, locked in lock.items()}:
            try:
                build = _Build(loaded := before.load(), before.build(loaded))
            except SkillgenError as error:
                why = before.sources.reworded(error.problems)[0].cause
                run.report.warn(None, None, f"cannot tell which skills change, as the old pins fail: {why}")
        yield build
    finally:
        before.sources.discard()


def _conflicts(run: Run) -> tuple[Problem, ...]:
    try:
        raise_unsettled(run, "the pins have moved")
    except ConflictError as error:
        return error.problems
    return ()
