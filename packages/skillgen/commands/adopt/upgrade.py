"""Finds the base text for overlays that an earlier `adopt` wrote, which have only fingerprints."""

import os
from collections.abc import Iterator, Mapping

from attrs import evolve

from skillgen.commands.adopt.history import versions_in_git
from skillgen.commands.adopt.verify import Verifier, Workspace, workspace
from skillgen.errors import Report, SkillgenError
from skillgen.files.line_diff import Lines, diff
from skillgen.files.tree import File, Tree
from skillgen.markdown.layout import body_start
from skillgen.markdown.sections import fingerprint
from skillgen.model.pack import Draft
from skillgen.model.skill import SKILL_FILE
from skillgen.overlays.base import FOLDER, PAGE, file_base, has_base, lines_in, page_base
from skillgen.overlays.edits import FILE
from skillgen.overlays.merging.matching import has_words
from skillgen.overlays.on_base import apply_on_base
from skillgen.overlays.page import page_of, with_page
from skillgen.overlays.unsettled import HeldBack
from skillgen.resolver.resolve import Loaded, Resolved
from skillgen.run import Run
from skillgen.writer.edits import look_at, plan_edits
from skillgen.writer.plan import Plan


def with_found_bases(run: Run, loaded: Loaded, ids: list[str]) -> Loaded:
    """For `adopt`, which saves them with the rest."""
    marked = (it for it in _overlaid(run, loaded) if it.overlay and "based-on" in it.overlay.head.values)
    return _with_bases(loaded, {it.id: _found(it, run) for it in marked if it.id in ids or not ids})


def upgrade_overlays(run: Run, old: Loaded, new: Loaded) -> tuple[Loaded, Plan]:
    """For `update`: the old pins give the base of each such overlay whose skill is about to change.

    An append has no fingerprint and may be hand-written, so it gets a base only if its heading goes away.
    """
    bases, space = {}, _workspace(run, new)
    for before in _overlaid(run, old):
        after = Verifier(space, before.id, before.target)
        if before.overlay and before.upstream and after.upstream:
            is_marked = "based-on" in before.overlay.head.values
            if is_marked or _appended_to(before, before.upstream) - _appended_to(after, after.upstream):
                bases[before.id] = _found(before, run)
    files = {
        f"{FOLDER}/{skill_id}/{name}": it for skill_id, base in bases.items() for name, it in base.items()
    }
    folder = run.project.own_pack.folder
    return _with_bases(new, bases), plan_edits(folder, files, look_at(folder, files))


def _workspace(run: Run, loaded: Loaded) -> Workspace:
    return workspace(loaded, run.project.own_pack, run.project.root, "")


def _overlaid(run: Run, loaded: Loaded) -> list[Verifier]:
    space, target = _workspace(run, loaded), next(iter(run.folders.values()))
    drafts = (
        it for it in space.project.overlays if it.source and not it.errors and not has_base(it, SKILL_FILE)
    )
    return [Verifier(space, draft.id, target) for draft in drafts]


def _appended_to(verifier: Verifier, below: Resolved) -> set[str]:
    assert verifier.overlay
    try:
        _, credits = apply_on_base(
            below.skill, (), verifier.renderer(verifier.home), verifier.overlay, Report()
        )
    except SkillgenError:
        return set()
    return {it.name for it in credits if it.action == "appended"}


def _found(verifier: Verifier, run: Run) -> Tree:
    draft, below = verifier.overlay, verifier.upstream
    if not (draft and below and isinstance(marks := draft.head.values.get("based-on", {}), dict)):
        return {}
    base: Tree = {}
    for name in (it for it in draft.resources if FILE + it in marks and not has_base(draft, it)):
        versions = _versions(name, below.skill.resources.get(name), verifier, run)
        if old := next((it for it in versions if fingerprint(it) == marks[FILE + name]), None):
            base |= file_base(name, old, draft.resources[name])
    today = page_of(below.skill)
    head = today[: body_start(today)]
    for file in _versions(SKILL_FILE, File("".join(today).encode()), verifier, run):
        page = [*head, *(lines := lines_in(file))[body_start(lines) :]]
        if _fits(page, today, draft, below, verifier):
            return base | {PAGE: page_base(page, verifier.renderer(verifier.home).body(draft, Report()))}
    return base


def _versions(name: str, today: File | None, verifier: Verifier, run: Run) -> Iterator[File]:
    """Today's, then those that git has of the generated file, and of a local pack's ready-made source."""
    if today:
        yield today
    folders = [os.path.join(folder, verifier.id) for folder in run.folders]
    folders += (
        os.path.dirname(draft.path) for _, draft in verifier.drafts.definitions if not draft.templated
    )
    for folder in folders:
        yield from versions_in_git(folder, [name])[name]


def _fits(page: Lines, today: Lines, draft: Draft, below: Resolved, verifier: Verifier) -> bool:
    """Whether the page has the overlay's fingerprints, and none of the lines that the overlay adds."""
    report = Report()
    with report.collecting():
        old = with_page(below.skill, page, draft.path)
        edited, _ = apply_on_base(old, (), verifier.renderer(verifier.home), draft, report)
        added = {line for it in diff(page, page_of(edited)) for line in it.new if has_words(line)}
        is_changed = any(isinstance(it, HeldBack) and not it.part.startswith(FILE) for it in report.warnings)
        return not is_changed and added.isdisjoint({*page} - {*today})
    return False


def _with_bases(loaded: Loaded, bases: Mapping[str, Tree]) -> Loaded:
    if not any(bases.values()):
        return loaded
    old = loaded.packs[-1]
    new = evolve(old, overlays=tuple(evolve(it, base=it.base | bases.get(it.id, {})) for it in old.overlays))
    values = {evolve(key, pack=new) if key.pack is old else key: it for key, it in loaded.values.items()}
    return evolve(loaded, packs=(*loaded.packs[:-1], new), values=values)
