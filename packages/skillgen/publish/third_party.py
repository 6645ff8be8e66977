"""What a bundle takes from other people's sources: at which pins, and under which licences."""

import os
from collections.abc import Sequence

from attrs import frozen

from skillgen.build import Built
from skillgen.errors import Problem, first_few, slashed
from skillgen.files.tree import Tree
from skillgen.loader.licences import OWN_TERMS, licence_of
from skillgen.model.pack import CONFIG_FILE, EDITS, LOCK_FILE, PROJECT_PACK, Pack
from skillgen.project.config import find_project
from skillgen.publish.pack_archive import local_packs
from skillgen.publish.withheld import is_authored
from skillgen.run import Run
from skillgen.sources.spec import COMMIT
from skillgen.trust.lockfile import dump_lock
from skillgen.trust.pack_lock import lock_of, lock_path_of


@frozen
class Republished:
    id: str
    source: str
    license: str
    """As `audit` names it. Empty if the skill has none."""


def check_pinned(pack: Pack, run: Run) -> None:
    """A bundle holds only commits that its author has had. A pack that keeps no lock gets a warning."""
    # A pin with no digest of its files was moved by another tool, and no run has asked about its powers.
    pinned = {key for key, it in run.sources.pack_pins.items() if it and it.pin.files}
    unpinned = [
        key
        for key, it in run.sources.remote.items()
        if not (key in pinned or it.source.sha256 or COMMIT.fullmatch(it.source.ref))
    ]
    if not (unpinned and is_authored(pack)):
        return
    path = lock_path_of(pack.location)
    project = find_project(folder := os.path.dirname(path), or_pack=True)
    is_its_lock = project.gets_its_pack and os.path.realpath(project.root) == os.path.realpath(folder)
    fix = f"run `skillgen emit` in {slashed(folder or '.')}, read what it writes, and commit the lock"
    if not is_its_lock:
        fix = f'list "." under "packs" in {slashed(os.path.join(folder, CONFIG_FILE))}; then {fix}'
    found = run.report.errors if is_its_lock and os.path.exists(path) else run.report.warnings
    found += (
        Problem(path, None, f"{key} has no pin that skillgen made, so it may have changed unread", fix)
        for key in unpinned
    )


def warn_of_private_changes(pack: Pack, run: Run) -> None:
    """The author's agents get these, so they look like part of the pack."""
    own = os.path.join(os.path.dirname(lock_path_of(pack.location)), PROJECT_PACK)
    ids = {draft.id for it in (*pack.ancestors, pack) for draft in it.skills}
    for part in ("overlays", EDITS) if is_authored(pack) else ():
        for name in sorted(os.listdir(folder)) if os.path.isdir(folder := os.path.join(own, part)) else ():
            if name.partition(".")[0] in ids:
                fix = f"to publish it, move it to {slashed(os.path.join(pack.location.folder, part))}"
                run.report.warn(os.path.join(folder, name), None, "this is not published", fix)


def carried_lock(pack: Pack, run: Run) -> Tree:
    """For a source archive. It says nothing of a source that only the author's own project uses."""
    entries = {
        key: it for member in reversed(local_packs(pack)) for key, it in lock_of(member.location).items()
    }
    file = dump_lock({key: it for key, it in entries.items() if key in run.sources.remote})
    return {LOCK_FILE: file} if file else {}


def republished(pack: Pack, built: Sequence[Built], as_sources: bool, run: Run) -> tuple[Republished, ...]:
    """A source archive holds other people's text only in its edits. Warns where that may not be allowed."""
    edited = {draft.id for it in local_packs(pack) for draft in it.overlays if draft.edits}
    drafts = {(it, draft.id): draft for it in pack.ancestors for draft in it.skills}
    skills = [
        Republished(it.skill.id, place.spec, licence_of(it.pack, drafts[it.pack, it.skill.id]).name)
        for it in built
        if it.pack is not pack and (not as_sources or it.skill.id in edited)
        if (place := it.pack.location).identity and place.root != (pack.location.root or None)
    ]
    doubtful: dict[tuple[str, str], list[str]] = {}
    for skill in skills:
        if not skill.license or OWN_TERMS in skill.license or "proprietary" in skill.license.lower():
            doubtful.setdefault((skill.source, skill.license), []).append(skill.id)
    for (source, licence), ids in doubtful.items():
        terms = "under terms of their own" if licence else "with no licence"
        fix = "make sure that you may pass them on, or exclude them"
        run.report.warn(source, None, f"this bundle republishes skills {terms}: {first_few(ids)}", fix)
    return tuple(skills)
