"""Saves the converted overlays of the user's own packs as edits."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain

from attrs import evolve

from skillgen.edits.history import versions_in_git
from skillgen.edits.merge import lines_in, page_file
from skillgen.edits.store import Update, ignored_files, store
from skillgen.errors import SkillgenError, fault, first_few, slashed
from skillgen.files.git import ignored_by_git
from skillgen.files.tree import File
from skillgen.manifest import OWN_PREFIX
from skillgen.merge.layout import body_start, has_words
from skillgen.merge.line_diff import diff
from skillgen.migrate.overlay import BASES, converted, stale_parts
from skillgen.migrate.packs import as_edits
from skillgen.model.pack import EDITS, Draft, Pack
from skillgen.model.skill import SKILL_FILE, SkillTemplate
from skillgen.overlays.changes import FILE
from skillgen.overlays.page import page_of, with_page
from skillgen.resolver.resolve import Loaded, Resolved
from skillgen.run import Run
from skillgen.templating.render import Renderer
from skillgen.writer.user_files import look_at, plan_edits

Files = Mapping[str, File | None]


def rewrite(run: Run, loaded: Loaded) -> bool:
    """Returns whether any file changed. `loaded` has the packs at the pins that the edits were made to.

    The edits are saved first, then the overlays go, and last their bases. Wherever this is stopped, each
    overlay that is left still converts to the edit that is saved, and so counts once.
    """
    run.report.raise_errors()
    loaded = as_edits(loaded, partial(_found_in_git, list(run.folders)))
    edits, overlays, bases, ids = Update(), Update(), Update(), []
    for pack in filter(run.project.owns, loaded.packs):
        for draft in (it for it in pack.overlays if it.old_files and not it.in_steps):
            new, old = _new_edits(draft, pack), _old_files(draft)
            _check_stays_ignored(draft, pack, old)
            is_last = {it: it.startswith(BASES) or os.path.basename(it).startswith(OWN_PREFIX) for it in old}
            edits += new
            overlays += _changes(pack, "overlays", {it: old[it] for it in old if not is_last[it]})
            bases += _changes(pack, "overlays", {it: None for it in old if is_last[it]})
            ids += [draft.id] if new else []
    for update in (edits, overlays, bases):
        store([update], run.project)
    if ids:
        cause = f"the edits of {first_few(ids)} have moved from overlays/ to {EDITS}/"
        run.report.warn(
            None, None, cause, "commit both folders; whoever uses them needs skillgen 0.4.0 or later"
        )
        run.report.warnings += ignored_files([edits])
    return bool(edits or overlays or bases)


def _new_edits(draft: Draft, pack: Pack) -> Update:
    files = {f"{draft.id}/{path}": file for path, file in draft.edit_files.items()}
    saved = look_at(os.path.join(pack.location.folder, EDITS), files)
    return _changes(pack, EDITS, {path: file for path, file in files.items() if path not in saved})


def _old_files(draft: Draft) -> Files:
    """What becomes of each, by its path in `overlays/`. The overlay stays if it still says anything."""
    files: dict[str, File | None] = dict.fromkeys(draft.old_files)
    if draft.source:
        name = os.path.basename(draft.path)
        files[name] = File(draft.source)
        if files[name] == draft.old_files[name]:
            del files[name]
    return files


def _changes(pack: Pack, part: str, files: Files) -> Update:
    """They start from the folder in which `store` keeps its journal, where the pack has one."""
    folder = pack.location.folder
    if pack.location.kind == "project" or part != EDITS:
        files = {f"{part}/{path}": file for path, file in files.items()}
    else:
        folder = os.path.join(folder, part)
    return [(folder, it) for it in plan_edits(folder, files, look_at(folder, files)).changes]


def _check_stays_ignored(draft: Draft, pack: Pack, old: Files) -> None:
    """A user may keep an overlay to themselves."""
    overlays, edits = (os.path.join(pack.location.folder, it) for it in ("overlays", EDITS))
    for name, edit in draft.edits.items():
        source = os.path.basename(draft.path) if name == SKILL_FILE else f"{draft.id}/{name}"
        if source in old:
            was = os.path.join(overlays, source)
            paths = {os.path.join(edits, draft.id, it) for it in edit.stored(name)}
            if was in (ignored := ignored_by_git({was, *paths})) and not paths <= ignored:
                cause = (
                    f"git ignores this file, but not {slashed(os.path.join(edits, draft.id))}/, where it goes"
                )
                raise fault(was, None, cause, "have git ignore both, or neither")


def _found_in_git(outputs: Sequence[str], old: Draft, renderer: Renderer, below: Resolved) -> SkillTemplate:
    """The skill with the earlier version of each part whose fingerprint has changed, if git has one."""
    skill = below.skill
    folders = [os.path.join(it, old.id) for it in outputs]
    if skill.ready_made and skill.path:
        folders.append(os.path.dirname(skill.path) or os.curdir)
    for name in (it for it in skill.resources if FILE + it in stale_parts(old, skill)):
        versions = (evolve(skill, resources={**skill.resources, name: it}) for it in _versions(name, folders))
        skill = next((it for it in versions if FILE + name not in stale_parts(old, it)), skill)
    today = page_of(skill)
    for file in chain([page_file(skill)], _versions(SKILL_FILE, folders)):
        with suppress(SkillgenError):
            page = [*today[: body_start(today)], *(lines := lines_in(file))[body_start(lines) :]]
            then = skill if page == today else with_page(skill, page, old.path)
            edit = converted(old, renderer, then, below.credits()).edits.get(SKILL_FILE)
            mine = lines_in(edit.mine) if edit and edit.mine else page
            added = {line for hunk in diff(page, mine) for line in hunk.new if has_words(line)}
            # A version that has the overlay's own lines was generated with it, and so is no base.
            if not stale_parts(old, then) and added.isdisjoint({*page} - {*today}):
                return then
    return below.skill


def _versions(name: str, folders: Sequence[str]) -> Iterator[File]:
    for folder in folders:
        yield from versions_in_git(folder, [name])[name]
