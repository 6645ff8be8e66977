"""What an author keeps to themselves, and no bundle gets: all that git ignores, and internal skills."""

import os
from collections.abc import Callable, Collection

from attrs import evolve

from skillgen.build import Built
from skillgen.discovery.offer import is_internal
from skillgen.errors import Problem, Report, fault, first_few
from skillgen.files.git import ignored_by_git
from skillgen.files.tree import Tree
from skillgen.load import load
from skillgen.model.pack import (
    PACK_FILE,
    Draft,
    Pack,
    each_changed,
    files_of_draft,
    files_of_pack,
    stored_paths,
    with_builds,
)
from skillgen.request import Options, make_request
from skillgen.resolver.resolve import Loaded
from skillgen.run import Run, open_run
from skillgen.sources.shapes import BUILT_IN

_STOP_IGNORING = "to publish it, take it out of .gitignore, or track it with `git add --force`"
_NAMES_SHOWN = 8


def is_authored(pack: Pack) -> bool:
    """False for a fetched, installed or built-in pack, which may well lie in a folder that git ignores."""
    return not pack.location.identity and os.path.dirname(pack.location.folder) != BUILT_IN


def unignored(pack: Pack, files: Tree, report: Report) -> Tree:
    """For files of the pack that the loader does not read, such as its licence."""
    ignored = ignored_by_git(stored_paths(files.values())) if is_authored(pack) else frozenset()
    _warn_of(ignored, pack, report)
    return {name: file for name, file in files.items() if file.stored_at not in ignored}


class Withheld(Problem):
    """A skill is kept out of the bundle."""


def load_unignored(run: Run, notes: Report, keeps_ignored_packs: bool = False) -> Loaded:
    """The packs as a clone would have them. `notes` gets a warning for all that is left out.

    If git ignores a file, the packs are read again without it. Taking it out afterwards would be too late:
    a family may have made skills from it, and a link to it may have been repaired.
    """
    loaded = load(run.inputs, run.sources, trial := Report())
    inputs = {pack: set(files_of_pack(pack)) for pack in loaded.packs if is_authored(pack)}
    ignored = ignored_by_git(set().union(*inputs.values()))
    skills: set[str] = set()
    files: set[str] = set()
    for pack, paths in inputs.items():
        if _is_ignored_whole(pack, ignored):
            if keeps_ignored_packs:
                continue
            raise fault(pack.location.folder, None, "git ignores this pack", _STOP_IGNORING)
        gone = _ignored_skills(pack, ignored, loaded.selection.only or (), notes)
        skills.update(draft.path for draft in gone)
        left_out = (paths & ignored) - skills
        _warn_of(left_out.difference(*map(files_of_draft, gone)), pack, notes)
        files |= left_out
    if files:
        loaded = load(run.inputs._replace(unread=files), run.sources, run.report)
    else:
        run.report.errors += trial.errors
        run.report.warnings += trial.warnings
    return _without_skills(loaded, lambda draft: draft.path in skills) if skills else loaded


def without_internal(loaded: Loaded, built: Collection[Built], report: Report) -> Loaded:
    """`built` tells of marks that only rendering shows. A skill that is asked for by name stays."""
    marked = {it.skill.id for it in built if is_internal(it.skill.fields)}
    keys = set()
    picks = [name for pack in loaded.packs for it in pack.offer.choices for name in it.entry.picks]
    asked = {*picks, *(loaded.selection.only or ())}
    for draft in (draft for pack in loaded.packs for draft in pack.skills):
        is_marked = draft.id in marked or is_internal(draft.head.values)
        if is_marked and draft.id not in asked:
            keys.add(draft.key)
            if loaded.selection.has(draft.id) and draft.key not in loaded.selection.excluded:
                cause = f'left out the skill "{draft.id}": it is marked metadata.internal'
                report.warnings.append(Withheld(draft.path, None, cause, "to publish it, remove the mark"))
    return _without_skills(loaded, lambda draft: draft.key in keys) if keys else loaded


def _is_ignored_whole(pack: Pack, ignored: frozenset[str]) -> bool:
    if pack.file:
        return pack.file_path in ignored
    return bool(pack.skills) and all(draft.path in ignored for draft in pack.skills)


def _ignored_skills(
    pack: Pack, ignored: frozenset[str], asked: Collection[str], notes: Report
) -> list[Draft]:
    for draft in pack.family_templates:
        if draft.path in ignored:
            raise fault(
                draft.path, None, f"git ignores this family, but {PACK_FILE} names it", _STOP_IGNORING
            )
    found = [draft for draft in with_builds(pack) if draft.path in ignored]
    for draft in found:
        if draft.id in asked:
            raise fault(draft.path, None, f'git ignores the skill "{draft.id}"', _STOP_IGNORING)
        cause = f'left out the skill "{draft.id}": git ignores it'
        notes.warnings.append(Withheld(draft.path, None, cause, _STOP_IGNORING))
    return found


def _without_skills(loaded: Loaded, goes: Callable[[Draft], bool]) -> Loaded:
    """An overlay goes with the last definition of its skill."""
    drafts = [draft for pack in loaded.packs for draft in pack.skills]
    gone = {it.id for it in drafts if goes(it)} - {it.id for it in drafts if not goes(it)}

    def without(pack: Pack) -> Pack:
        skills = tuple(
            draft._replace(builds={name: it for name, it in draft.builds.items() if not goes(it)})
            for draft in pack.skills
            if not goes(draft)
        )
        overlays = tuple(it for it in pack.overlays if it.id not in gone)
        return evolve(pack, skills=skills, overlays=overlays)

    # Packs are compared by identity, so all that refers to one must refer to its changed copy.
    changed = dict(zip(loaded.packs, each_changed(loaded.packs, without), strict=True))
    values = {it._replace(pack=changed[it.pack]): value for it, value in loaded.values.items()}
    return loaded._replace(packs=tuple(changed.values()), values=values)


def _warn_of(ignored: Collection[str], pack: Pack, report: Report) -> None:
    """One warning for each folder."""
    names: dict[str, list[str]] = {}
    for folder, name in map(os.path.split, sorted(ignored)):
        names.setdefault(folder or pack.location.folder, []).append(name)
    for folder, found in names.items():
        cause = f"left out what git ignores: {first_few(found, _NAMES_SHOWN)}"
        report.warn(folder, None, cause, _STOP_IGNORING)


def render_committed(options: Options) -> Tree:
    """Like `render_tree`, less what git ignores: a snapshot is committed, and must hold in every clone."""
    with open_run(make_request(options), keep_files=True) as run:
        if len(run.folders) > 1:
            raise fault(None, None, "a snapshot is of one target", "choose one with `targets`")
        # A pack that git ignores whole is one that the test itself has made or fetched.
        return run.build(load_unignored(run, Report(), keeps_ignored_packs=True))[0].tree()
