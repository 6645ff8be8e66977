"""Moves pins, keeps `skillgen.yaml` valid at the new ones, and says what that does to each skill."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Literal, NamedTuple

from attrs import evolve, frozen

from skillgen.entries.changes import (
    config_text,
    listed_entries,
    listed_sources,
    pack_of,
    unmatched_exclusions,
    with_config,
)
from skillgen.entries.offered import places_of
from skillgen.errors import Problem, SkillgenError, slashed
from skillgen.files.tree import Tree, exact_content
from skillgen.model.output import Output
from skillgen.project.clashes import Newcomers
from skillgen.project.config import Project
from skillgen.project.edit_config import with_entry_changed, with_item_replaced, without_items
from skillgen.resolver.resolve import Loaded
from skillgen.run import Run
from skillgen.sources.address import with_ref
from skillgen.sources.shapes import is_remote
from skillgen.sources.spec import keys_in, parse_remote
from skillgen.sources.upstream import Upstream
from skillgen.trust.lockfile import Lock
from skillgen.writer.diff import unified_diff
from skillgen.writer.plan import Change

Action = Literal["added", "removed", "changed"]


@frozen
class SkillChange:
    action: Action
    id: str
    pack: str
    files: tuple[str, ...]
    """Those that differ, from the skill's folder."""
    diff: str = ""


class Build(NamedTuple):
    loaded: Loaded
    outputs: list[Output]


class Move(NamedTuple):
    """The project at the newest pins."""

    text: str
    """Of the file with its entries."""
    releases: dict[str, str]
    loaded: Loaded
    old: Build | None
    """At the pins that the lock has. None if they fail."""
    has_moved: bool


def keys_to_move(names: list[str], lock: Lock, run: Run) -> set[str]:
    specs = listed_sources(run.project)
    if not names:
        return lock.keys() | keys_in(specs)
    # A source that only another pack extends is named as the lock names it.
    keys = {name for name in names if name in lock}
    for index in places_of([name for name in names if name not in keys], run, "update {pack}"):
        if not is_remote(spec := specs[index]):
            run.report.warn(None, None, f'"{spec}" is not a remote pack, so it has no pin to move')
        keys |= keys_in([spec])
    return keys


def warn_of_held_pins(keys: set[str], run: Run) -> None:
    """For sources that were named one by one, and that a pack's lock keeps where they are."""
    for key in sorted(keys - keys_in(listed_sources(run.project))):
        if (held := run.sources.pack_pins.get(key)) and held.pack:
            cause = f'the lock of the pack "{held.pack}" chooses its pin'
            run.report.warn(key, None, cause, "it moves when that pack does")


def move_pins(run: Run, project: Project, keys: set[str], latest: bool) -> Move:
    """Builds the project at its old pins while the hosts are asked. If nothing is new, that load stands."""
    report, text = run.report, config_text(project)
    errors, warnings = len(report.errors), len(report.warnings)
    run.sources.moving, run.sources.asked_early = keys, _sure_to_be_asked(project, keys)
    run.use(project)
    old, failure = _build_at_old_pins(run)
    is_disputed = any(it.pin.dispute for it in run.lock.values())
    if run.sources.has_newest() and old and not (latest or is_disputed):
        return Move(text, {}, old.loaded, old, has_moved=False)
    del report.errors[errors:], report.warnings[warnings:]
    run.sources.start_over({key: it.pin for key, it in run.lock.items() if key not in keys})
    run.use(project)  # The policies of its trusted packs are read again.
    text, releases = _with_newest_releases(run, keys) if latest else (text, {})
    text, loaded = _load_without_gone_exclusions(run, text)
    was = {key: it.pin.revision for key, it in run.lock.items()}
    now = {key: it.pin.revision for key, it in run.sources.remote.items()}
    has_moved = was != {key: was[key] for key in run.idle_keys & was.keys()} | now
    report.warnings += failure if has_moved else ()
    return Move(text, releases, loaded, old, has_moved)


def _sure_to_be_asked(project: Project, keys: set[str]) -> set[str]:
    """A pack's next version may drop a source that it extends, and a trusted one's may forbid any other."""
    entries = [it for it in listed_entries(project) if keys & keys_in([it.source])]
    return keys_in([it.source for it in [it for it in entries if it.trusted][:1] or entries])


def _build_at_old_pins(run: Run) -> tuple[Build | None, list[Problem]]:
    """The build, or else a warning."""
    # Of two sides that disagree, ours stands for what the project had.
    run.sources.start_over({key: evolve(it.pin, dispute=None) for key, it in run.lock.items()})
    try:
        return Build(loaded := run.load(), run.build(loaded)), []
    except SkillgenError as error:
        why = run.sources.reworded(error.problems)[0].cause
        return None, [Problem(None, None, f"cannot tell which skills change, as the old pins fail: {why}")]


@contextmanager
def saved_outputs(run: Run) -> Iterator[list[Output]]:
    """What the project gives as it is saved. The files last as long as the block."""
    saved = Run(run.request)
    try:
        old, failure = _build_at_old_pins(saved)
        run.report.warnings += failure
        yield old.outputs if old else []
    finally:
        saved.sources.discard()


def _with_newest_releases(run: Run, keys: set[str]) -> tuple[str, dict[str, str]]:
    text, upstream, moved = config_text(run.project), Upstream(run.sources.admit), {}
    specs = dict(enumerate(listed_sources(run.project)))
    sources = {index: parse_remote(spec) for index, spec in specs.items() if keys & keys_in([spec])}
    upstream.ask(it for it in sources.values() if it.kind == "git" and it.ref)
    listing = run.project.listing
    for index, source in sources.items():
        if tag := upstream.release(source):
            spec, key = specs[index], source.key
            text = with_item_replaced(text, listing.key, index, with_ref(spec, tag), listing.path)
            moved[key] = with_ref(key, tag)
    return text, moved


def _load_without_gone_exclusions(run: Run, text: str) -> tuple[str, Loaded]:
    """An exclusion that matches nothing would stop every later `emit`, so it leaves `skillgen.yaml`."""
    run.use(with_config(run.project, text))
    loaded, path = run.load(), run.project.config_path
    gone = unmatched_exclusions(run.project, loaded.packs)
    if run.project.is_pack or not gone:
        return text, loaded
    text = without_items(text, "exclude", gone, path)
    for name in gone.values():
        run.report.warn(path, None, f'there is no skill "{name}" any more, so its exclusion is dropped')
    run.report.errors.clear()
    run.use(with_config(run.project, text))
    return text, run.load()


def without_new_internal_skills(text: str, run: Run, old: Loaded, new: Loaded) -> tuple[str, list[str]]:
    """Excludes them as `add` would have. Returns the text of `skillgen.yaml`, and a note for each."""
    known, notes = {draft.id for pack in old.packs for draft in pack.skills}, []
    listing = run.project.listing
    for place, entry in enumerate(listed_entries(run.project)):
        pack = pack_of(entry, new, run.project)
        for step in Newcomers(entry, pack, new, run.project.root, run.folders).for_internal() if pack else ():
            if step.name not in known:
                changed = step.applied_to(entry)
                text = with_entry_changed(text, place, entry, changed, listing.path, listing.key)
                entry = changed
                notes.append(str(step))
    return text, notes


def skill_changes(old: Sequence[Output], new: Sequence[Output], with_diff: bool) -> tuple[SkillChange, ...]:
    """A change that is the same in several output folders is given once."""
    before, after = (
        {skill_id: skill.owner.name for output in outputs for skill_id, skill in output.skills.items()}
        for outputs in (old, new)
    )
    old_skills = {output.folder: output.skills for output in old}
    found = []
    for skill_id, pack in sorted((before | after).items()):
        changes: dict[tuple[object, ...], tuple[str, Change]] = {}
        for output in new:
            was, now = old_skills.get(output.folder, {}).get(skill_id), output.skills.get(skill_id)
            for key, change in _differences(was.files if was else {}, now.files if now else {}):
                changes.setdefault(key, (output.folder, change))
        if changes:
            files = tuple(sorted({change.path for _, change in changes.values()}))
            diffs = (unified_diff(it, _path(folder, skill_id, it), True) for folder, it in changes.values())
            diff = "".join(diffs) if with_diff else ""
            action: Action = "changed" if skill_id in before else "added"
            found.append(SkillChange(action if skill_id in after else "removed", skill_id, pack, files, diff))
    return tuple(found)


def _differences(before: Tree, after: Tree) -> Iterator[tuple[tuple[object, ...], Change]]:
    for path in sorted(before | after):
        old, new = before.get(path), after.get(path)
        if old != new and (was := exact_content(old)) != (now := exact_content(new)):
            action: Literal["create", "update", "delete"] = "update" if old else "create"
            yield (path, was, now), Change(action if new else "delete", path, new, old)


def _path(folder: str, skill_id: str, change: Change) -> str:
    return f"{slashed(folder).lstrip('/')}/{skill_id}/{change.path}"
