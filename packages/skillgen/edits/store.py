"""Writes into the user's packs, so that a kill at any moment loses nothing."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence

from attrs import evolve

from skillgen.edits.branches import keep_merge_rule
from skillgen.edits.copies import Copy
from skillgen.edits.merge import is_text, merge_file
from skillgen.edits.standing import Standing
from skillgen.errors import Problem, SkillgenError, fault, slashed
from skillgen.files.git import ignored_by_git
from skillgen.files.read import is_within
from skillgen.files.secret_scan import secrets_in
from skillgen.files.tree import File, same_file
from skillgen.model.pack import BASE, EDITS
from skillgen.project.config import Project
from skillgen.writer.apply import carry_out
from skillgen.writer.backup import save_conflicts
from skillgen.writer.disk import Disk, Obstacle
from skillgen.writer.journal import carry_out_together, check_inside, finish_interrupted
from skillgen.writer.plan import Change, Conflict, Plan, changed_meanwhile

Update = list[tuple[str, Change]]
"""The changes for one skill, each with the folder that its path starts from."""


def finish_interrupted_run(project: Project) -> list[Problem]:
    """Call it before the packs are read."""
    backups = filter(None, map(finish_interrupted, _journalled(project)))
    return [
        Problem(it, None, "an interrupted adopt is now finished; what it replaced is here") for it in backups
    ]


def _journalled(project: Project) -> list[str]:
    """Only these keep a journal, since one that came with a clone could write anywhere in its folder."""
    published = [] if project.published is None else [os.path.join(project.published, EDITS)]
    return [project.own_pack.folder, *published]


def plan_update(
    files: Mapping[str, File | None], standing: Standing, copies: Sequence[Copy], is_lossy: bool = False
) -> Update:
    """`files` are by their full paths, with None for one to delete. If `is_lossy`, the old ones are saved."""
    update, loaded = Update(), _as_loaded(standing)
    project, published = standing.homes.project.location.folder, standing.homes.published
    folders = [project]
    if published:
        folders += (os.path.join(published.location.folder, EDITS), published.location.folder)
    for path, new in files.items():
        full = os.path.abspath(path)
        folder = next((it for it in folders if is_within(full, os.path.abspath(it))), os.path.dirname(path))
        name, was = slashed(os.path.relpath(path, folder or os.curdir)), loaded.get(full)
        found, fix = Disk(folder or os.curdir).look(name), "move it away, or make the edit there by hand"
        if isinstance(found, Obstacle):
            raise fault(
                os.path.join(folder, found.path), None, f"this {found.kind} is in the way of the edit", fix
            )
        if found and not (was or same_file(found, new)):
            raise fault(path, None, "this file is in the way of the edit", fix)
        if found and was and was.stored_at and not same_file(found, evolve(was, executable=found.executable)):
            raise changed_meanwhile(path)
        if found and was and new and not (was.stored_at or is_lossy):
            # The loader's text is repaired and has LF line endings. The file keeps its own.
            new = merge_file(name, was, new, found).file
        if found and not same_file(found, new):
            conflict: Conflict | None = (
                "edited" if is_lossy and not name.startswith(f"{EDITS}/{standing.id}/{BASE}/") else None
            )
            update.append(
                (folder, Change("update" if new else "delete", name, new, found, found.digest(), conflict))
            )
        elif new and not found:
            update.append((folder, Change("create", name, new, None)))
    if problems := list(_new_secrets([change for _, change in update], standing, copies)):
        raise SkillgenError(*problems)
    return update


def _as_loaded(standing: Standing) -> dict[str, File]:
    """The files that the packs have for the skill, by their absolute paths."""
    files: dict[str, File] = {}
    for _, draft in (*standing.drafts.definitions, *standing.drafts.overlays):
        files[draft.path] = File(draft.source)
        files |= {
            it.stored_at or os.path.join(os.path.dirname(draft.path), name): it
            for name, it in draft.resources.items()
        }
        files |= {it.stored_at: it for it in draft.edit_files.values() if it.stored_at}
    return {os.path.abspath(path): file for path, file in files.items()}


def store(updates: Iterable[Update], project: Project) -> dict[str, str]:
    """Returns where each file that lost something is saved, by its path."""
    by_folder: dict[str, list[Change]] = {}
    for folder, change in (it for update in updates for it in update):
        by_folder.setdefault(folder, []).append(change)
    saved: dict[str, str] = {}
    journalled = list(map(os.path.abspath, _journalled(project)))
    for folder, changes in by_folder.items():
        check_inside(folder, (it.path for it in changes))
    for folder, changes in by_folder.items():
        plan = Plan(folder or os.curdir, changes, is_users=True)
        if lossy := [it.path for it in changes if it.conflict]:
            backup = save_conflicts([plan])
            saved |= {
                slashed(os.path.normpath(os.path.join(folder, name))): slashed(os.path.join(backup, name))
                for name in lossy
            }
        plan = plan._replace(changes=[it._replace(conflict=None) for it in changes])
        # An edit is right only beside its own base, so the two change together.
        if os.path.abspath(folder) in journalled:
            carry_out_together(plan)
        else:
            carry_out([plan])
    if by_folder:
        for pack in filter(None, (project.own_pack.folder, project.published)):
            keep_merge_rule(os.path.join(pack, EDITS))
    return saved


def ignored_files(updates: Iterable[Update]) -> Iterator[Problem]:
    """Warns of the new files that a commit would leave out, unless git ignores their pack as a whole."""
    changes = (it for update in updates for it in update)
    packs = {os.path.join(folder, it.path): folder or os.curdir for folder, it in changes if not it.old}
    try:
        ignored = ignored_by_git({*packs, *packs.values()})
    except SkillgenError:  # The edit is saved, whether or not git works here.
        return
    for path, pack in packs.items():
        if path in ignored and pack not in ignored:
            cause = "git ignores this file, and other clones need it for your edit"
            yield Problem(path, None, cause, "commit it with `git add --force`")


def _new_secrets(changes: Sequence[Change], standing: Standing, copies: Sequence[Copy]) -> Iterator[Problem]:
    """A pack's own examples of keys are no leak. One that was typed in, or that a variable printed, is."""
    written = (it.new.read() for it in changes if it.new and is_text(it.new))
    found = {secret.fingerprint: secret.kind for data in written for secret in secrets_in(data)}
    for pack, draft in (*standing.drafts.definitions, *standing.drafts.overlays) if found else ():
        files = (*draft.resources.values(), *draft.edit_files.values())
        sources = (draft.source, *(it.read() for it in files if is_text(it)))
        for data in (*sources, *(data for _, data in pack.partials.values())):
            for secret in secrets_in(data):
                found.pop(secret.fingerprint, None)
    places = {
        secret.fingerprint: (copy.path(name), secret.line)
        for copy in (reversed(copies) if found else ())
        for name, file in copy.files.items()
        if is_text(file)
        for secret in secrets_in(file.read())
    }
    for mark, kind in found.items():
        cause = f"this looks like {kind}, which adopt does not copy into files that are committed"
        path, line = places.get(mark, (standing.id, None))
        yield Problem(path, line, cause, "take it out, or write an overlay by hand")
