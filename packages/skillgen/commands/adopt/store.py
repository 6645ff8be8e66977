"""Writes proved candidates into the user's packs, so that a kill at any moment loses nothing."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import count

from attrs import frozen

from skillgen.commands.adopt.copies import Copy
from skillgen.commands.adopt.verify import Proposal, Verifier
from skillgen.errors import Problem, SkillgenError, fault
from skillgen.files.git import ignored_by_git
from skillgen.files.secret_scan import secrets_in
from skillgen.files.tree import File, Tree, same_file
from skillgen.merge.three_way import with_changes
from skillgen.overlays.base import FOLDER, is_base_or_mark, is_text, lines_in, with_lines
from skillgen.writer.apply import carry_out
from skillgen.writer.disk import Disk, Obstacle
from skillgen.writer.journal import carry_out_together, check_inside, finish_interrupted
from skillgen.writer.plan import Change
from skillgen.writer.user_files import Seen, look_at, plan_edits


@frozen
class Update:
    changes: list[tuple[str, Change]]
    """Each with the folder of its pack."""
    kept_aside: Tree
    """By their paths in the project's pack."""


def open_store(folder: str) -> Seen:
    """Finishes an interrupted run. Returns what the project's pack then holds: call it before loading."""
    finish_interrupted(folder, _free_folder(folder, "retired/interrupted"))
    return look_at(folder, Disk(folder).files())


def plan_update(candidate: Proposal, verifier: Verifier, copies: Sequence[Copy]) -> Update:
    changes, kept_aside = [], {}
    aside = _free_folder(verifier.space.project.location.folder, f"retired/{verifier.id}")
    for name in sorted(candidate.files | verifier.files, key=lambda it: (it.startswith(FOLDER), it)):
        new, loaded = candidate.files.get(name), verifier.files.get(name)
        folder, path = verifier.place_of(name)
        is_base, is_as_stored = is_base_or_mark(name), not loaded or loaded.stored_at
        # A base that was only just found in history is loaded, but not saved yet.
        if same_file(new, loaded) and (is_as_stored or not is_base):
            continue
        found, fix = Disk(folder or os.curdir).look(path), "move it away, or make the edit there by hand"
        if isinstance(found, Obstacle):
            cause = f"this {found.kind} is in the way of the edit"
            raise fault(os.path.join(folder, found.path), None, cause, fix)
        if found and not (loaded or is_base or same_file(found, new)):
            raise fault(os.path.join(folder, path), None, "this file is in the way of the edit", fix)
        if found and new and loaded and not (is_as_stored or is_base):
            # The loader's text is repaired and has LF line endings. The file keeps its own.
            new = with_lines(found, with_changes(lines_in(found), lines_in(loaded), lines_in(new)))
        if found:
            changes.append((folder, Change("update" if new else "delete", path, new, found, found.digest())))
        elif new:
            changes.append((folder, Change("create", path, new, None)))
        if found and name in candidate.retired and not is_base:
            kept_aside[f"{aside}/{name}"] = found
    if problems := list(_new_secrets([change for _, change in changes], verifier, copies)):
        raise SkillgenError(*problems)
    return Update(changes, kept_aside)


def store(updates: Iterable[Update], project: str, seen: Seen) -> None:
    """The files of the project's pack change together, since an overlay is right only beside its own base."""
    edits: dict[str, dict[str, File | None]] = {project: {}}
    seen_in = {project: dict(seen)}
    for update in updates:
        edits[project] |= update.kept_aside
        for folder, change in update.changes:
            edits.setdefault(folder, {})[change.path] = change.new
            if folder != project and change.seen:
                seen_in.setdefault(folder, {})[change.path] = change.seen
    for folder, files in edits.items():
        check_inside(folder, files)
    own, *others = (plan_edits(it or os.curdir, files, seen_in.get(it, {})) for it, files in edits.items())
    carry_out_together(own)
    # No journal is kept outside the project's pack: one that came with a clone could write anywhere in it.
    carry_out(others)


def ignored_files(updates: Iterable[Update]) -> Iterator[Problem]:
    """Warns of the new files that a commit would leave out, unless git ignores their pack as a whole."""
    changes = (it for update in updates for it in update.changes)
    packs = {os.path.join(folder, it.path): folder or os.curdir for folder, it in changes if not it.old}
    try:
        ignored = ignored_by_git({*packs, *packs.values()})
    except SkillgenError:  # The edit is saved, whether or not git works here.
        return
    for path, pack in packs.items():
        if path in ignored and pack not in ignored:
            cause = "git ignores this file, and other clones need it for your edit"
            yield Problem(path, None, cause, "commit it with `git add --force`")


def _new_secrets(changes: Sequence[Change], verifier: Verifier, copies: Sequence[Copy]) -> Iterator[Problem]:
    """A pack's own examples of keys are no leak. One that was typed in, or that a variable printed, is."""
    written = (it.new.read() for it in changes if it.new and is_text(it.new))
    found = {secret.fingerprint: secret.kind for data in written for secret in secrets_in(data)}
    for pack, draft in (*verifier.drafts.definitions, *verifier.drafts.overlays) if found else ():
        sources = (draft.source, *(it.read() for it in draft.resources.values() if is_text(it)))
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
        path, line = places.get(mark, (verifier.id, None))
        yield Problem(path, line, cause, "take it out, or write the overlay by hand")


def _free_folder(folder: str, name: str) -> str:
    names = (f"{name}-{number}" for number in count(1))
    return next(name for name in names if not os.path.lexists(os.path.join(folder, name)))
